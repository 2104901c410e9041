"""Upgrades a stored model from each released format to the next."""

import numpy as np

from models.embedding import StaticEmbedder
from models.storage import State
from models.topic.brief import MAX_LENGTH, Brief, read_brief
from models.topic.ensemble.designs import designs_for
from models.topic.phrase import WORD_SIGNALS
from models.topic.query import SIGNALS, WORDS_AS_MEANING
from models.topic.sites import Sites


def migrate(state: State) -> State:
    """Return a model's unpacked state in the current format."""
    if state["format"] == 1:
        state = state | {"format": 2, "filter": _filter_from_1(state["filter"])}
    return state


def _filter_from_1(state: State) -> State:
    """Keep the stored pages and the trained members. The rest is fitted again on loading."""
    learner, ensemble, options = state["learner"], state["committee"], state["options"]
    if ensemble:
        designs = designs_for(options["method"], bool(options["embeddings"]))
        ensemble["members"] = {
            name: [designs[name].view, model, *scaling]
            for (name, model), scaling in zip(
                ensemble["members"].items(), ensemble["scaling"].tolist(), strict=True
            )
        }
        ensemble["combiner"] = ensemble["weights"], ensemble["intercept"], options["method"]
    brief = read_brief(learner["topic"][:MAX_LENGTH])
    if not brief.wanted and not learner["memory"]["offered"][0]:  # format 1 knew no negations
        brief = Brief(brief.excluded)
    return state | {
        "words": [learner["topic"], ""],
        "brief": brief,
        "wants_listings": False,
        "languages": learner["languages"],
        "sites": Sites().to_state(),
        "sample": _sample_from_1(learner["memory"], bool(options["embeddings"])),
        "labelled": state["corpus"],
        "crawled": {},
        "trained": ensemble,
        "fit": None,
        "clocks": [learner["observed"], learner["fitted_at"], 0],
    }


def _sample_from_1(memory: State, has_embeddings: bool) -> State:
    """Spread the one stored match with the phrase over today's signals of words and meaning."""
    size = len(memory["keys"])
    signals = np.zeros((size, 2, len(SIGNALS)))
    for index, name in enumerate(SIGNALS[:-1]):
        signals[:, 0, index] = memory["phrase"] * (1 if name in WORD_SIGNALS else WORDS_AS_MEANING)
    if not has_embeddings:
        memory["embeddings"] = np.zeros((size, StaticEmbedder.dimensions), np.float32)
    return memory | {
        "offered": np.pad(memory["offered"], (0, 2)),
        "hosts": memory["sites"][:, 0].astype(np.int64),
        "topics": np.zeros(size, np.int64),
        "signals": signals,
    }
