"""Upgrades a stored model from each released format to the next."""

from models.storage import State
from models.topic.ensemble.designs import designs_for


def migrate(state: State) -> State:
    """Return a model's unpacked state in the current format."""
    if state["format"] == 1:
        state = state | {"format": 2, "filter": _filter_from_1(state["filter"])}
    return state


def _filter_from_1(state: State) -> State:
    trainer, ensemble, options = state["learner"], state["committee"], state["options"]
    ridge = trainer["ridge"] = trainer.pop("profile")
    ridge["sites"], ridge["phrase_share"] = ridge.pop("home"), ridge.pop("phrase_say")
    if ensemble:
        designs = designs_for(options["method"], bool(options["embeddings"]))
        ensemble["members"] = {
            name: [designs[name].view, model, *scaling]
            for (name, model), scaling in zip(
                ensemble["members"].items(), ensemble["scaling"].tolist(), strict=True
            )
        }
        ensemble["combiner"] = ensemble["weights"], ensemble["intercept"], options["method"]
    return state | {"trainer": trainer, "training_set": state["corpus"], "ensemble": ensemble}
