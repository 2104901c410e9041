"""Says why a page got its score."""

from collections import defaultdict

from models.topic.combiner import logit
from models.topic.counts import BAG_LENGTH
from models.topic.features import PageFeatures
from models.topic.function_words import is_function_word
from models.topic.query import SIGNALS
from models.topic.sample import CORRECTED, TAUGHT
from models.topic.self_training import MEMBERS, exclusion
from models.topic.state import FilterState
from models.topic.terms import spellings
from models.topic.vector import BODY_LENGTH, WORD_BLOCKS, weigh

_WORDS = 10
_CLEAR_FILING = 0.3


def telling_words(state: FilterState, features: PageFeatures) -> list[tuple[str, float]]:
    """Return the words that weighed most, each with the log-odds that it added or took away."""
    page, language = features.page, features.language
    weights = dict(zip(MEMBERS, state.combiner.weights.tolist(), strict=True))
    by_term: dict[int, float] = defaultdict(float)
    if state.trained:
        for term, part in state.trained.contributions(features.counts).items():
            by_term[term] += weights["trained"] * part
    else:
        weights["ridge"] += weights["trained"]
    blocks, terms, (columns, values) = weigh(features.content, language)
    for name, scorer in state.fit.linear_scorers.items():
        slope = weights[name] * scorer.scaling[features.topic, 0]
        parts = slope * scorer.weights[columns] * values * (blocks < WORD_BLOCKS)
        for term, part in zip(terms.tolist(), parts.tolist(), strict=True):
            by_term[term] += part
    spelled = spellings(f"{page.title} {page.text[:BAG_LENGTH]}", language)
    by_word: dict[str, float] = defaultdict(float)
    for term in spelled.keys() & by_term.keys():
        by_word[spelled[term]] += by_term[term]
    if phrase := state.fit.signal_scorers.get("phrase"):
        gain = weights["phrase"] * (phrase.log_odds(features) - phrase.intercept)
        text = f"{features.content.title} {features.content.text[:BODY_LENGTH]}"
        for word, share in state.extractor.wanted.words(language).found_in(text).items():
            by_word[word] += share * gain
    telling = [
        (word, part)
        for word, part in by_word.items()
        if abs(part) >= 0.005 and not is_function_word(word, language) and not word.isdigit()
    ]
    return sorted(telling, key=lambda pair: (-abs(pair[1]), pair[0]))[:_WORDS]


def deciding_reason(state: FilterState, features: PageFeatures) -> str:
    """Return, in a few words, what decided the page's verdict."""
    (score, votes), brief, kind = (
        state.score(features),
        state.extractor.brief,
        state.kind_of(features),
    )
    if "corrections" in votes and kind in (*CORRECTED, *TAUGHT):
        return "labelled by you" if kind in CORRECTED else "labelled by the language model"
    if exclusion(features.signals) >= 0.5 or 0.5 * (1 - exclusion(features.signals)) <= score < 0.5:
        return f"excluded: {brief.excluded[features.phrases[1]]}"
    if (correction := votes.get("corrections", 0.0)) * (score - 0.5) > 0 and abs(correction) > abs(
        logit(score)
    ):
        return f"like pages that were labelled {'right' if score >= 0.5 else 'wrong'}"
    if score < 0.5:
        return "too far from the topic" if brief.wanted else "unlike the examples"
    if features.signals[0, SIGNALS.index("filing")] >= _CLEAR_FILING:
        name, match = state.extractor.best_filing(features)
        if match >= _CLEAR_FILING:
            return f"filed under {name}"
        return "held by a listing on the topic"
    if votes.get("examples", 0) > votes.get("meaning", 0) or not brief.wanted:
        return "like the examples"
    return f"about {brief.wanted[features.phrases[0]]}"
