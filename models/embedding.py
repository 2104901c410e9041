"""Sentence embeddings from an ONNX model: the `embeddings` extra."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError, MissingExtraError

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_POOLING_FILE = "1_Pooling/config.json"
_MAX_TOKENS = 256
_BATCH = 32


class Embedder:
    """A model with a `tokenizer.json` and a `model.onnx`, named by its folder or its hub name."""

    def __init__(self, name_or_folder: str) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise MissingExtraError("A sentence model", "embeddings") from error
        folder = Path(name_or_folder).expanduser()
        if not folder.is_dir():
            folder = _download(name_or_folder)
        model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
        if model is None or not (folder / "tokenizer.json").is_file():
            raise FocusError(f"The model {name_or_folder} lacks model.onnx or tokenizer.json.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # idle workers spin, which starves the crawl
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
            pooling = folder / _POOLING_FILE
            stated = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        except Exception as error:  # neither library has a narrower class
            raise FocusError(f"The model {name_or_folder} cannot be loaded ({error}).") from error
        self._pools_first_token = bool(stated.get("pooling_mode_cls_token"))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        self.dimensions: int = self._run([self._tokenizer.encode("a").ids]).shape[1]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row of length 1 for each text."""
        clean = (text[: 20 * _MAX_TOKENS].encode(errors="replace").decode() for text in texts)
        tokens = [self._tokenizer.encode(text).ids for text in clean]
        by_length = np.argsort([len(ids) for ids in tokens], kind="stable")  # less padding
        rows = np.zeros((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            rows[batch] = self._run([tokens[index] for index in batch])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
        return rows

    def _run(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(tokens), max(1, *map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, values in enumerate(tokens):
            ids[row, : len(values)], mask[row, : len(values)] = values, 1
        known = {"input_ids": ids, "attention_mask": mask}
        inputs = {i.name: known.get(i.name, np.zeros_like(ids)) for i in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0]
        if output.ndim == 3:
            output = output[:, 0] if self._pools_first_token else (output * mask[..., None]).sum(1)
        return np.asarray(output, np.float32)


@cache
def embedder_for(name_or_folder: str) -> Embedder:
    """Return the named model, loaded once for the whole process."""
    return Embedder(name_or_folder)


def _download(name: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise MissingExtraError("A sentence model from the hub", "embeddings") from error
    try:
        folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    except Exception as error:  # the hub's errors have no common base
        raise FocusError(
            f"The model {name} is no folder, and the hub did not give it ({type(error).__name__})."
        ) from error

    def fetch(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file))
        except Exception:
            return False

    fetch(_POOLING_FILE)
    any(map(fetch, _MODEL_FILES))
    return folder
