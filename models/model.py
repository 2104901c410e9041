"""The trained model: a topic filter, an optional object detector, and their one file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from models import lsod  # it loads SciPy only when a detector is needed
from models.errors import FocusError
from models.files import atomic_write
from models.lsod import DetectorOptions
from models.migrations.model import FORMAT_VERSION, upgrade_detector, upgrade_model
from models.page import Page
from models.storage import State, pack, unpack
from models.topic import FilterOptions, TopicFilter

FILE_NAME = "model.npz"


@dataclass
class Model:
    filter: TopicFilter
    """The filter is present even when it is off, since its words also guide the choice of links."""
    filter_decides: bool
    detector: "lsod.ObjectDetector | None" = None
    origin: str = ""
    """A digest of the inputs, by which a resumed job knows its own topic."""
    policies: dict[str, State] = field(default_factory=dict)
    """By policy name, weights learned from an earlier job."""

    @classmethod
    def train(
        cls,
        *,
        topic: str = "",
        exclude: str = "",
        examples: Sequence[Page] = (),
        counterexamples: Sequence[Page] = (),
        objects: Sequence[str] = (),
        filter_options: FilterOptions | None = None,
        detector_options: DetectorOptions | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        """Train a model on the given inputs. Without `filter_options`, the filter is off."""
        if filter_options is None and not (topic or examples or objects):
            return cls(TopicFilter.empty(), filter_decides=False)
        detector = None
        if objects:
            if progress:
                progress(f"Deriving rules from {len(objects):,} object lines")
            detector = lsod.ObjectDetector(detector_options or DetectorOptions())
            detector.fit(objects, examples)
        decides = filter_options is not None and bool(
            topic or exclude or counterexamples or not objects
        )
        options = filter_options or FilterOptions()
        if not decides:
            options = replace(options, method="stack")
        if not examples and not topic:
            examples = [Page.from_text("\n".join(objects[start::10])) for start in range(10)]
            examples = [page for page in examples if page.lines]
        topic_filter = TopicFilter(options).fit(
            examples, counterexamples, topic, progress if decides else None, exclude
        )
        return cls(topic_filter, decides, detector)

    @property
    def wants_listings(self) -> bool:
        """Whether most examples are listings, so that listings may be results."""
        return self.filter.wants_listings

    @property
    def warnings(self) -> list[str]:
        return [
            *(self.filter.warnings if self.filter_decides else ()),
            *(self.detector.warnings if self.detector else ()),
        ]

    def to_bytes(self, *, compress: bool = False) -> bytes:
        state = {
            "format": FORMAT_VERSION,
            "filter": self.filter.to_state(),
            "filter_decides": self.filter_decides,
            "detector": self.detector and self.detector.to_state(),
            "origin": self.origin,
            "policies": self.policies,
        }
        return pack(state, compress=compress)

    @classmethod
    def from_bytes(cls, data: bytes, what: str = "The model", **models: str) -> Self:
        """Return a stored model. `models` are `FilterOptions` that name other sentence models."""
        with _reading(data, what) as state:
            state["filter"]["options"] |= {option: name for option, name in models.items() if name}
            state = upgrade_model(state, what)
            return cls(
                TopicFilter.from_state(state["filter"]),
                state["filter_decides"],
                state["detector"] and lsod.ObjectDetector.from_state(state["detector"]),
                state["origin"],
                state["policies"],
            )

    @staticmethod
    def detector_in(data: bytes, what: str = "The model") -> "lsod.ObjectDetector | None":
        """Return a stored model's detector alone, which needs no sentence model."""
        with _reading(data, what) as state:
            stored = upgrade_detector(state, what)
            return lsod.ObjectDetector.from_state(stored) if stored else None

    def save(self, folder: Path | str) -> None:
        """Write the model to the folder, replacing an earlier one atomically."""
        try:
            with atomic_write(Path(folder, FILE_NAME)) as file:
                file.write(self.to_bytes(compress=True))
        except OSError as error:
            raise FocusError(f"The model cannot be saved in {folder}: {error.strerror}.") from error

    @classmethod
    def load(cls, folder: Path | str, **models: str) -> Self:
        path = Path(folder) if Path(folder).is_file() else Path(folder, FILE_NAME)
        try:
            return cls.from_bytes(path.read_bytes(), f"The model in {folder}", **models)
        except FileNotFoundError:
            raise FocusError(f"There is no model in {folder}; `train` makes one.") from None
        except OSError as error:
            raise FocusError(f"The model in {folder} cannot be read: {error.strerror}.") from error


@contextmanager
def _reading(data: bytes, what: str) -> Iterator[State]:
    """Yield the unpacked state, and report a part that is missing or malformed as damage."""
    state = unpack(data, what)
    try:
        yield state
    except (LookupError, TypeError, ValueError) as error:
        raise FocusError(f"{what} is damaged ({error!r}).") from error
