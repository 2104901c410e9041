"""What a user can choose about the topic filter."""

from dataclasses import dataclass

from models.errors import FocusError

SINGLE_MODELS = (
    "LR_meta",
    "RF_meta",
    "NB_bow",
    "NB_mbow",
    "NB_total",
    "SVM_bow",
    "SVM_mbow",
    "SVM_total",
)
METHODS = ("stack", "M1", "M2", "P1", "P2", *SINGLE_MODELS)


@dataclass(frozen=True)
class FilterOptions:
    """The options of a `TopicFilter`. Raises `FocusError` for an unusable value."""

    method: str = "stack"
    """One of `METHODS`. All but `stack` are Kim and Kim's."""
    grid_search: bool = False
    """Choose the hyper-parameters of the paper's models by cross-validation."""
    tagger: str = ""
    """The spaCy model that tags words and names. Without one, tags go by spelling."""
    embeddings: str = ""
    """A sentence model, by hub name or folder, in place of the default ones."""
    multilingual_embeddings: str = ""
    """The sentence model for when the topic or the page is not in English."""
    random_seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FocusError(f"The filter {self.method!r} is none of {', '.join(METHODS)}.")
        if not isinstance(self.random_seed, int) or not 0 <= self.random_seed < 2**32:
            raise FocusError(f"The random seed must be a whole number from 0 to {2**32 - 1}.")
