"""A sentence model: quickly by its words' vectors, or slowly and better by running it."""

import json
from contextlib import suppress
from functools import cache, cached_property
from importlib.resources import files
from typing import Any
from zlib import crc32

import numpy as np
from tokenizers import Tokenizer

from models.embedding.lexicon import Lexicon, Vectors, unit
from models.embedding.model_files import SETUP, TABLE, TOKENIZER, prepared
from models.errors import FocusError
from models.files import atomic_write

SUBJECTS = files("models.embedding").joinpath("subjects.txt").read_text().splitlines()
"""General subjects. A page that is nearer to one of them than to the topic is seldom wanted."""

_MULTILINGUAL = 100_000  # tokens; vocabularies of one language are far smaller


class Embedder:
    """A model that is named by its folder or by its name on the Hugging Face hub."""

    def __init__(self, name: str) -> None:
        self.name, self._folder = name, prepared(name)
        self._setup = json.loads((self._folder / SETUP).read_bytes())
        self._table = np.asarray(np.load(self._folder / TABLE, mmap_mode="r"))
        try:
            self.tokenizer = Tokenizer.from_file(str(self._folder / TOKENIZER))
        except Exception as error:  # the library has no narrower class
            raise FocusError(f"The model {name} cannot be loaded ({error}).") from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.is_multilingual = len(self._table) > _MULTILINGUAL
        self.lexicon = Lexicon(self._table, self.tokenizer, "" if self.is_multilingual else "en")
        self.subjects_by_words = self.lexicon.bags(SUBJECTS).embeddings
        """The sum of each general subject's words."""

    def embed(self, text: str, tokens: int) -> Vectors:
        """Return the model's vector, of length 1, for the first so many tokens of a text."""
        return unit(self._run(text, tokens) - self._centre)

    @cached_property
    def subjects(self) -> Vectors:
        """What `embed` gives for each general subject."""
        return unit(self._raw_subjects - self._centre)

    @cached_property
    def _centre(self) -> Vectors:
        """What all texts share. Without it, unrelated texts have a cosine near 0 in any model."""
        return np.asarray(self._raw_subjects.mean(axis=0))

    @cached_property
    def _raw_subjects(self) -> Vectors:
        path = self._folder / f"subjects-{crc32(repr(SUBJECTS).encode()):x}.npy"
        if path.is_file():
            return np.asarray(np.load(path))
        rows = np.array([self._run(subject, 16) for subject in SUBJECTS])
        with suppress(OSError), atomic_write(path) as file:  # a cache may be read-only
            np.save(file, rows)
        return rows

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # idle threads spin, which starves the crawl
        graph = str(self._folder / self._setup["graph"])
        try:
            return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # the library has no narrower class
            raise FocusError(f"The model {self.name} cannot be loaded ({error}).") from error

    def _run(self, text: str, tokens: int) -> Vectors:
        """Run the model on one text. In a batch, its rounding would depend on the others."""
        clean = (self._setup["prefix"] + text[: 12 * tokens]).encode(errors="replace").decode()
        encoding = self.tokenizer.encode(clean, add_special_tokens=False)
        encoding.truncate(tokens)
        ids = np.array([self.tokenizer.post_process(encoding).ids or [0]])
        known = {
            "input_ids": ids,
            "inputs_embeds": self._table[ids].astype(np.float32),
            "attention_mask": np.ones_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        inputs = {i.name: known.get(i.name, np.zeros_like(ids)) for i in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0][0]
        if output.ndim == 2:
            pooled = {"cls": output[0], "lasttoken": output[-1], "mean": output.mean(axis=0)}
            output = pooled[self._setup["pooling"]]
        return unit(np.asarray(output, np.float32))


@cache
def embedder_for(name: str) -> Embedder:
    """Return the named model, loaded once for the process.

    Raises:
        FocusError: If the model cannot be had or loaded.
    """
    return Embedder(name)
