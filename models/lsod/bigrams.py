"""Bigrams at a distance, which uncover deep patterns (Barbosa and Freire, section 2.3)."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from models.lsod.prefix_tree import derive_rules
from models.lsod.steps import Steps, batches
from models.lsod.vocabulary import Sentence

Bigram = tuple[str, str]

_THRESHOLDS = (0.0, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3)  # as shares of the sentences
_HIGH_AVERAGE = 0.9  # of the highest


def distant_bigrams(sentence: Sentence) -> set[Bigram]:
    return set(combinations(sentence, 2))


def remove_rare_bigrams(sentence: Sentence, counts: Counter[Bigram], minimum: float) -> Sentence:
    """Keep the first symbol, then each that forms a frequent bigram with the last one kept."""
    kept = list(sentence[:1])
    for symbol in sentence[1:]:
        if counts[kept[-1], symbol] >= minimum:
            kept.append(symbol)
    return tuple(kept)


def rules_at_best_threshold(sentences: Sequence[Sentence], alpha: float) -> Steps[list[Sentence]]:
    """Return the largest of the rule sets whose rules are longest on average."""
    counts: Counter[Bigram] = Counter()
    for batch in batches(sentences):
        for sentence in batch:
            counts.update(distant_bigrams(sentence))
        yield
    candidates = []
    for share in _THRESHOLDS:
        minimum = share * len(sentences)
        shortened = []
        for batch in batches(sentences):
            shortened += [remove_rare_bigrams(sentence, counts, minimum) for sentence in batch]
            yield
        if rules := derive_rules(shortened, alpha):
            candidates.append((fmean(map(len, rules)), rules))
        yield
    high = _HIGH_AVERAGE * max((size for size, _ in candidates), default=0)
    return max((rules for size, rules in candidates if size >= high), key=len, default=[])
