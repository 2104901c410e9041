"""Text as unit vectors of meaning: static word embeddings by default, or an ONNX sentence model."""

import json
import logging
import re
from array import array
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Protocol

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.arrays import counted
from models.errors import FocusError, MissingExtraError
from models.memo import Memo
from models.page.tokens import chunks

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

_WORD = re.compile("[a-zß-öø-ɏ]{1,40}")
"""Latin script only: the model gives all texts of any other script nearly the same vector."""
_REPEAT_POWER = 0.6
"""A token that occurs n times counts n to this power."""
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_POOLING_FILE, _PROMPTS_FILE = "1_Pooling/config.json", "config_sentence_transformers.json"
_POOLINGS = ("cls_token", "lasttoken", "mean_tokens")
_MAX_TOKENS = 256
_BATCH = 32
_SHORT_TEXT, _CACHED_TEXTS = 60, 30_000
_UNRELATED = ("tax law", "a ripe melon", "the Baltic coast", "violin strings", "spare tyres")


class Embedder(Protocol):
    dimensions: int

    @property
    def baseline(self) -> float:
        """The cosine that the model gives to unrelated texts."""

    @property
    def meaningless(self) -> Vectors:
        """The vector that the model gives to a name without a meaning, or 0 if it has none."""

    def knows(self, language: str) -> bool:
        """Return whether the vectors of texts in this language tell their meaning."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one row for each text, of length 1, or 0 if the model finds nothing to read."""

    def embed_cheaply(self, texts: Sequence[str]) -> Vectors:
        """Embed the many texts around a page's links. Those that would cost much get 0."""


class StaticEmbedder:
    """Sums the English token vectors that come with the `wordllama` package.

    The package's files are read directly, since importing it is slow and configures logging.
    """

    dimensions, baseline = 256, 0.0
    meaningless: Vectors = np.zeros(dimensions, np.float32)

    def __init__(self) -> None:
        from safetensors.numpy import load_file

        package = find_spec("wordllama")
        try:
            folder = Path(package.origin if package and package.origin else "wordllama/-").parent
            tokenizer = (folder / "tokenizers/l2_supercat_tokenizer_config.json").read_bytes()
            weights = load_file(folder / "weights/l2_supercat_256.safetensors")
        except OSError as error:
            raise FocusError(
                'The word embeddings are missing: run pip install "wordllama>=0.4,<0.5".'
            ) from error
        self._vectors: Vectors = weights["embedding.weight"].astype(np.float32)
        self._model = Tokenizer.from_buffer(tokenizer).model
        self._tokens_of = Memo(self._tokenize, 100_000).__getitem__

    def knows(self, language: str) -> bool:
        return language == "en"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.zeros((len(texts), self.dimensions), np.float32)
        for row, text in zip(rows, texts, strict=True):
            tokens = np.frombuffer(b"".join(map(self._tokens_of, chunks(text))), np.uint16)
            if len(tokens) > 20:
                tokens, counts = counted(tokens)
                row += counts.astype(np.float32) ** _REPEAT_POWER @ self._vectors[tokens]
            elif len(tokens):
                np.add.reduce(self._vectors.take(tokens, axis=0), out=row)
        return unit(rows)

    embed_cheaply = embed

    def _tokenize(self, chunk: bytes) -> bytes:
        words = _WORD.findall(chunk.decode()[:2_000].lower())
        return array("H", [t.id for w in words for t in self._model.tokenize(f"▁{w}")]).tobytes()


class SentenceEmbedder:
    """A model with a `tokenizer.json` and a `model.onnx`, named by its folder or its hub name."""

    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise MissingExtraError("A sentence model", "embeddings") from error
        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = _download(name)
        model = next((folder / file for file in _MODEL_FILES if (folder / file).is_file()), None)
        if model is None or not (folder / "tokenizer.json").is_file():
            raise FocusError(
                f"The model {name} lacks model.onnx or tokenizer.json. Convert it with "
                f"`optimum-cli export onnx --model {name} --library-name transformers "
                "--task feature-extraction FOLDER`, and name that folder."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # idle workers spin, which starves the crawl
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
            pooling, prompts = map(_read_json, (folder / _POOLING_FILE, folder / _PROMPTS_FILE))
        except Exception as error:  # neither library has a narrower class
            raise FocusError(f"The model {name} cannot be loaded ({error}).") from error
        modes = [key[13:] for key, on in pooling.items() if on and key.startswith("pooling_mode_")]
        self._pooling = " and ".join(modes) or "mean_tokens"
        if self._pooling not in _POOLINGS:
            raise FocusError(f"The model {name} pools by {self._pooling}, which is not supported.")
        # The E5 family needs this prefix on every text, but states it only in its model cards.
        self._prefix = "query: " if re.search(r"\be5\b", Path(name).name.lower()) else ""
        self._prefix = prompts.get("prompts", {}).get(
            prompts.get("default_prompt_name"), self._prefix
        )
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        self.dimensions: int = self._run([self._tokenizer.encode("a").ids]).shape[1]
        self._cached: LRUCache[str, Vectors] = LRUCache(_CACHED_TEXTS)

    @cached_property
    def baseline(self) -> float:
        rows = self.embed(_UNRELATED)
        return float((rows @ rows.T)[np.triu_indices(len(rows), 1)].mean())

    @cached_property
    def meaningless(self) -> Vectors:
        return unit(self.embed(list(ascii_lowercase)).mean(axis=0))

    def knows(self, language: str) -> bool:
        return True  # the user chose the model for the pages

    def embed(self, texts: Sequence[str]) -> Vectors:
        clean = (text[: 20 * _MAX_TOKENS].encode(errors="replace").decode() for text in texts)
        tokens = [self._tokenizer.encode(self._prefix + text).ids for text in clean]
        by_length = np.argsort([len(ids) for ids in tokens], kind="stable")  # less padding
        rows = np.zeros((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            rows[batch] = self._run([tokens[index] for index in batch])
        return unit(rows)

    def embed_cheaply(self, texts: Sequence[str]) -> Vectors:
        short = {text for text in texts if 0 < len(text) <= _SHORT_TEXT}
        known = {text: self._cached[text] for text in short if text in self._cached}
        new = sorted(short - known.keys())
        known.update(zip(new, map(np.copy, self.embed(new)), strict=True))
        self._cached.update(known)
        nothing = np.zeros(self.dimensions, np.float32)
        return np.array([known.get(text, nothing) for text in texts]).reshape(-1, self.dimensions)

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.zeros((len(tokens), max(1, *map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, values in enumerate(tokens):
            ids[row, : len(values)], mask[row, : len(values)] = values, 1
        known = {"input_ids": ids, "attention_mask": mask, "position_ids": mask.cumsum(1) - mask}
        inputs = {i.name: known.get(i.name, np.zeros_like(ids)) for i in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0]
        if output.ndim == 3 and self._pooling == "mean_tokens":
            output = (output * mask[..., None]).sum(axis=1)
        elif output.ndim == 3:
            places = mask.sum(axis=1) - 1 if self._pooling == "lasttoken" else 0
            output = output[np.arange(len(ids)), places]
        return np.asarray(output, np.float32)


@cache
def embedder_for(name: str = "") -> Embedder:
    """Return the named sentence model, or the static default, loaded once for the process.

    Raises:
        FocusError: If the model or a package that it needs is missing or cannot be loaded.
    """
    return SentenceEmbedder(name) if name else StaticEmbedder()


def unit(rows: Vectors) -> Vectors:
    """Return the vector, or each row, scaled to length 1. Zero stays zero."""
    return np.asarray(rows / np.sqrt(np.square(rows).sum(axis=-1, keepdims=True)).clip(1e-9))


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _download(name: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError as error:
        raise MissingExtraError("A sentence model from the hub", "embeddings") from error

    def fetch(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file))
        except Exception:
            return False

    try:
        if not any(isinstance(try_to_load_from_cache(name, file), str) for file in _MODEL_FILES):
            logger.warning("Downloading the sentence model %s from the Hugging Face hub.", name)
        folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    except Exception as error:  # the hub's errors have no common base
        raise FocusError(
            f"The model {name} is no folder, and the hub did not give it ({type(error).__name__})."
        ) from error
    fetch(_POOLING_FILE)
    fetch(_PROMPTS_FILE)
    if model := next(filter(fetch, _MODEL_FILES), None):
        fetch(f"{model}_data")  # a large model keeps its weights in a file of their own
    return folder
