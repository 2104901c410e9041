"""The topics that the filter is fitted on, each with a weighted sample of its web's pages.

They are the stored webs' own tasks, and the topics in labels/. Those were written and labelled by
a language model, which pooled candidates by keywords, embeddings and neighbours, and read each
one's title and opening words. A page is named by the start of its URL's SHA-256.
"""

import hashlib
import json
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import unquote
from zlib import crc32

import numpy as np

from benchmarks.data import DATA
from benchmarks.webs import CACHE, WEBS, cached, stored_web
from models.page import Page
from models.page.language import language_of
from models.topic.languages import embedder_of
from models.topic.options import FilterOptions
from models.topic.reading import Reading

SOURCES = (*WEBS, "content")
FOLDS = (
    ("open",),
    ("organisations",),
    ("blogs", "universities"),
    ("wikipedia", "manuals"),
    ("content",),
)
"""The webs that are held out together."""
SIBLING = "sibling"
"""The kind of a topic that wants none of another topic's pages, and is asked only of those."""
_LABELS = Path(__file__).parent / "labels"
_MOST_PAGES = 9_000  # of one web, besides the wanted ones
_WANTED, _NEAREST, _OTHERS = 60, 30, 50


@dataclass
class Topic:
    web: str
    name: str
    kind: str
    wordings: list[str]
    """A task's own comes first, and one in another language last."""
    wanted: set[str]
    either: set[str]
    imagined: dict[str, list[Page]] = field(default_factory=dict)
    others: set[str] | None = None
    """The pages known to be unwanted, if that is not all the rest."""
    is_task: bool = False


@dataclass
class Sample:
    """Pages of a web. The hard cases are nearly all there, and the easy ones stand for many."""

    urls: list[str]
    is_wanted: np.ndarray
    stands_for: np.ndarray
    direction: np.ndarray
    """How the wanted pages' mean embedding differs from the web's."""


def weights_without(web: str) -> Path:
    """Return the file in which `benchmarks.filter` leaves the weights that have not seen a web."""
    return CACHE / "filter" / f"without-{web}.json"


def url_hash(url: str) -> str:
    return hashlib.sha256(unquote(url).encode()).hexdigest()[:8]


@cache
def topics_of(web: str) -> list[Topic]:
    own = json.loads((_LABELS / f"{web}.json").read_text())
    file = DATA / ("content/briefs.json" if web == "content" else f"webs/{web}/tasks.json")
    imagined = file.with_name("imagined.json")
    stand_ins = json.loads(imagined.read_text()) if imagined.exists() else {}
    topics = []
    for task in json.loads(file.read_text()):
        name, wanted = task["name"], set(map(unquote, task.get("relevant", task.get("wanted"))))
        topic = Topic(
            web,
            name,
            task.get("kind", "task" if wanted else "absent"),
            [task["description"], *own["wordings"][name]],
            wanted,
            set(map(unquote, task.get("either", []))),
            others=set(map(unquote, task["others"])) if "others" in task else None,
            is_task=True,
        )
        for side, pages in list(stand_ins.get(name, {}).items())[:2]:
            key = "wanted" if side == "wanted" else "near"
            topic.imagined[key] = [Page.from_text(page["body"], page["title"]) for page in pages]
        topics.append(topic)
    urls = {url_hash(url): url for url in stored_web(web).urls()}
    for name, entry in own["topics"].items():
        wanted, either = ({urls[key] for key in entry[k].split()} for k in ("wanted", "either"))
        topics.append(Topic(web, name, entry["kind"], entry["wordings"], wanted, either))
        for side, texts in entry.get("imagined", {}).items():
            topics[-1].imagined[side] = [Page.from_text(*t.split("\n", 1)[::-1]) for t in texts]
    wanted = {topic.name: topic.wanted - topic.either for topic in topics}
    for name, wordings in tomllib.loads((_LABELS / "siblings.toml").read_text())[web].items():
        topics.append(Topic(web, f"beside-{name}", SIBLING, wordings, set(), set()))
        topics[-1].others = wanted[name]
    return topics


@cache
def candidates(web: str) -> dict:
    """Return the pages that could be results, with their languages and embeddings."""

    def read() -> dict:
        embedder, every = embedder_of(FilterOptions(), True), stored_web(web).urls()
        wanted = set().union(*(topic.wanted for topic in topics_of(web)))
        share = min(_MOST_PAGES / len(every), 1) if web == "manuals" else 1
        rows = []
        for url in every:
            if url in wanted or crc32(url.encode()) < share * 2**32:
                page = stored_web(web).page(url)
                if page.text and page.page_type not in ("listing", "error"):
                    embedding = Reading(page, embedder).embedding
                    rows.append(
                        (url, language_of(page), embedding, 1 / share ** (url not in wanted))
                    )
        urls, languages, embeddings, weights = zip(*rows, strict=True)
        arrays = {"embeddings": np.array(embeddings), "stands_for": np.array(weights)}
        return {"urls": urls, "languages": languages} | arrays

    return cached(f"filter/pages-{web}", read)


def sample_of(topic: Topic) -> Sample:
    return Sample(**cached(f"filter/samples/{topic.web}-{topic.name}", lambda: vars(_draw(topic))))


def _draw(topic: Topic) -> Sample:
    """Draw each unwanted page with a chance that falls with its rank, for any of the wordings."""
    pages, random = candidates(topic.web), np.random.default_rng(crc32(topic.name.encode()))
    urls, embeddings = np.array(pages["urls"], object), pages["embeddings"]
    is_wanted = np.array([url in topic.wanted and url not in topic.either for url in urls])
    is_other = np.array([url not in topic.wanted and url not in topic.either for url in urls])
    direction = np.zeros(embeddings.shape[1], np.float32)
    if is_wanted.any():
        direction = embeddings[is_wanted].mean(axis=0) - embeddings.mean(axis=0)
    wordings = embedder_of(FilterOptions(), True).lexicon.bags(topic.wordings[:4]).embeddings
    nearness = np.where(is_other[:, None], embeddings @ np.vstack([wordings, direction]).T, -9)
    ranks = (
        (-nearness[:, : len(wordings) + is_wanted.any()])
        .argsort(axis=0)
        .argsort(axis=0)
        .min(axis=1)
    )
    chances = np.maximum(_NEAREST / (ranks + 1), _OTHERS / len(urls)).clip(max=1) * is_other
    if topic.others is not None:
        chances = np.array([float(url in topic.others) for url in urls])
    if topic.kind == SIBLING:
        chances *= min(_NEAREST / chances.sum(), 1)
    chances[is_wanted] = min(_WANTED / max(is_wanted.sum(), 1), 1)
    drawn = random.random(len(urls)) < chances
    stands_for = pages["stands_for"][drawn] / chances[drawn]
    return Sample(urls[drawn].tolist(), is_wanted[drawn], stands_for, direction)
