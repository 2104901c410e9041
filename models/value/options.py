"""The options of the crawl policies."""

from dataclasses import dataclass

from models.errors import FocusError

METHODS = ("td", "yafc", "relevance", "breadth", "random")


@dataclass(frozen=True)
class PolicyOptions:
    """Chooses and tunes a policy. A value out of range raises `FocusError`."""

    method: str = "td"
    """Which policy orders the queue: td, yafc, relevance, breadth or random."""
    discount: float = 0.8
    """γ: what a reward one link further on is worth; 0 turns look-ahead off."""
    trace_decay: float = 0.7
    """λ of yafc's TD(λ): how far back along an episode an error reaches."""
    learning_rate: float = 0.1
    """The step size of learning during the crawl."""
    exploration: float = 0.1
    """The weight of td's bonus for links of a kind that it has seldom tried."""
    replay_size: int = 1_000
    """How many recent fetches are kept to learn from."""
    pretrained: bool = True
    """Whether td starts from the shipped weights."""
    online: bool = True
    """Whether the weights keep learning during the crawl."""
    yafc_words: int = 500
    """How many words, the best by information gain, yafc's network reads."""
    yafc_min_frequency: int = 3
    """yafc ignores a word that occurs in fewer pages than this."""
    yafc_binary: bool = True
    """Whether yafc reads the presence of a word or its count."""
    yafc_frontier: int = 5_000
    """How many links yafc's queue holds; 0 is no limit."""
    yafc_roots: int = 10
    """How many root pages yafc's walks start from when it trains on an earlier job."""
    yafc_episodes: int = 1_000
    """How many walks start from each root."""
    yafc_steps: int = 8
    """How many links one walk follows."""
    random_seed: int = 0
    """The same seed gives the same choices."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise FocusError(
                f"The policy must be one of {', '.join(METHODS)}, not {self.method!r}."
            )
        self._require("discount", 0 <= self.discount < 1, "at least 0 and below 1")
        self._require("trace_decay", 0 <= self.trace_decay <= 1, "from 0 to 1")
        self._require("learning_rate", 0 < self.learning_rate <= 1, "above 0 and at most 1")
        self._require("exploration", 0 <= self.exploration <= 100, "from 0 to 100")
        for name in ("yafc_frontier", "random_seed"):
            self._require(name, getattr(self, name) >= 0, "at least 0")
        for name in (
            "replay_size",
            "yafc_words",
            "yafc_min_frequency",
            "yafc_roots",
            "yafc_episodes",
            "yafc_steps",
        ):
            self._require(name, getattr(self, name) >= 1, "at least 1")

    def _require(self, name: str, holds: bool, bounds: str) -> None:
        if not holds:
            label = name.replace("_", " ")
            raise FocusError(f"The policy's {label} must be {bounds}, not {getattr(self, name)}.")
