"""Finds a sentence model in a folder or on the Hugging Face hub, and prepares it once."""

import hashlib
import json
import logging
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from models.errors import FocusError

logger = logging.getLogger(__name__)

GRAPH, TABLE, TOKENIZER, SETUP = "model.onnx", "table.npy", "tokenizer.json", "setup.json"

_VERSION = 1  # of the prepared files
_WEIGHTS, _GRAPHS = "model.safetensors", ("onnx/model.onnx", "model.onnx")
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean"}


class ModelUnavailableError(FocusError):
    """A sentence model is neither a folder nor in the cache, and could not be downloaded."""


def prepared(name: str) -> Path:
    """Return the folder with a model's prepared files. Only the first call may use the network.

    Raises:
        FocusError: If the model cannot be had, or is of a kind that cannot be run.
    """
    from huggingface_hub.constants import HF_ASSETS_CACHE

    given = Path(name).expanduser().resolve()
    files = sorted(filter(Path.is_file, (given / f for f in (_WEIGHTS, *_GRAPHS, _POOLING))))
    origin = [_VERSION, name, *((str(file), file.stat().st_mtime) for file in files)]
    digest = hashlib.sha256(repr(origin).encode()).hexdigest()[:12]
    folder = Path(HF_ASSETS_CACHE, "focused-crawler", f"{given.name[:80]}-{digest}")
    if (folder / SETUP).is_file():
        return folder
    source = given if given.is_dir() else _downloaded(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _prepare(name, source, draft := Path(scratch, "model"))
            draft.rename(folder)
    except OSError as error:
        if not (folder / SETUP).is_file():  # else another process was quicker
            raise FocusError(
                f"The model {name} cannot be stored in {folder.parent}: {error.strerror}. "
                "The environment variable HF_HOME names another folder."
            ) from error
    return folder


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, TOKENIZER)
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Path(cached).parent
        logger.warning("Downloading the sentence model %s from huggingface.co, once.", name)
        settings = [TOKENIZER, "config.json", _POOLING, _PROMPTS]
        folder = Path(snapshot_download(name, allow_patterns=settings))
        for weights in [_WEIGHTS] * _is_bert(folder) + [f"{graph}*" for graph in _GRAPHS]:
            if not _is_whole(folder):
                snapshot_download(name, allow_patterns=weights)
    except Exception as error:  # the hub's errors have no common base
        raise ModelUnavailableError(
            f"The model {name} is no folder, and huggingface.co did not give it "
            f"({type(error).__name__})."
        ) from error
    return folder


def _prepare(name: str, source: Path, target: Path) -> None:
    from models.embedding.graphs import convert_bert, table_of  # onnx is slow to import

    if not _is_whole(source):
        raise FocusError(
            f"The model {name} needs tokenizer.json, and either model.onnx or a BERT's "
            "config.json and model.safetensors. `optimum-cli export onnx` converts other kinds."
        )
    target.mkdir()
    try:
        setup = {"pooling": _pooling(name, source), "prefix": _prefix(name, source)}
        if _is_bert(source) and (source / _WEIGHTS).is_file():
            config = _read_json(source / "config.json")
            table, setup["graph"] = convert_bert(source / _WEIGHTS, config, target / GRAPH), GRAPH
        else:
            graph = next(source / file for file in _GRAPHS if (source / file).is_file())
            table, setup["graph"] = table_of(graph), str(graph)
    except (OSError, FocusError):
        raise
    except Exception as error:  # neither safetensors nor onnx has a narrower class
        raise FocusError(f"The model {name} cannot be loaded ({error!r}).") from error
    np.save(target / TABLE, table.astype(np.float16))
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    (target / SETUP).write_text(json.dumps(setup))


def _is_whole(folder: Path) -> bool:
    weights = [*_GRAPHS, *[_WEIGHTS] * _is_bert(folder)]
    return (folder / TOKENIZER).is_file() and any((folder / file).is_file() for file in weights)


def _is_bert(folder: Path) -> bool:
    config = _read_json(folder / "config.json")
    return (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")


def _pooling(name: str, folder: Path) -> str:
    """Return how the model pools its tokens. sentence-transformers writes that in two ways."""
    config = _read_json(folder / _POOLING)
    flags = [key[13:] for key, is_on in config.items() if is_on and key.startswith("pooling_mode_")]
    mode = config.get("pooling_mode") or " and ".join(flags) or "mean"
    if (mode := _POOLINGS.get(str(mode), str(mode))) not in ("cls", "mean", "lasttoken"):
        raise FocusError(f"The model {name} pools by {mode}, which is not supported.")
    return mode


def _prefix(name: str, folder: Path) -> str:
    # The E5 family needs this prefix on every text, but states it only in its model cards.
    usual = "query: " if re.search(r"\be5\b", Path(name).name.lower()) else ""
    config = _read_json(folder / _PROMPTS)
    return str(config.get("prompts", {}).get(config.get("default_prompt_name"), usual))


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
