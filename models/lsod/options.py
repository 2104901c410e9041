"""The detector's settings. Importing them loads nothing heavy."""

from dataclasses import dataclass

from models.errors import FocusError

METHODS = ("robust", "paper")
_COUNTS = ("vocabulary_size", "min_objects", "rap_capacity", "rap_site_lines", "rap_interval")


@dataclass(frozen=True)
class DetectorOptions:
    """The settings of an `ObjectDetector`.

    Raises:
        FocusError: The method is unknown, or a number is out of range.
    """

    method: str = "robust"
    """`paper` is LSOD as published; `robust` weighs its rules and judges whole objects."""
    alpha: float = 0.05
    """The significance level that a pattern must reach to become a rule."""
    vocabulary_size: int = 100
    """How many frequent words may form patterns with other symbols; the rest count as types."""
    min_objects: int = 1
    """The least number of object lines on a page."""
    rap_capacity: int = 3000
    """The most lines that RAP keeps."""
    rap_site_lines: int = 100
    """The most lines that RAP keeps from one site."""
    rap_interval: int = 50
    """New lines before rules are derived again; the training set must also grow by half."""
    random_seed: int = 0
    """Decides which lines are kept where there are too many."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FocusError(f'The detector must be "robust" or "paper", not "{self.method}".')
        if not 0 < self.alpha < 1:
            raise FocusError(f"The detector's alpha must lie between 0 and 1, not {self.alpha}.")
        for name in _COUNTS:
            if (value := getattr(self, name)) < 1:
                raise FocusError(f"The detector's {name} must be at least 1, not {value}.")
