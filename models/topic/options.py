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
    """An ONNX sentence model, by hub name or folder, as a further member of `stack`."""
    adapt: bool = True
    """Let `stack` learn from the pages of the crawl."""
    random_seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FocusError(f"The filter {self.method!r} is none of {', '.join(METHODS)}.")
        if self.embeddings and self.method != "stack":
            raise FocusError(f"Embeddings need the filter stack; {self.method} cannot use them.")
        if not isinstance(self.random_seed, int) or not 0 <= self.random_seed < 2**32:
            raise FocusError(f"The random seed must be a whole number from 0 to {2**32 - 1}.")
