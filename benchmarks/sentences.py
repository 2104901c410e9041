"""Keeps the sentence models' vectors on disk, since their runs take most of a benchmark's time."""

import os
import sqlite3
from functools import cache

import numpy as np

from benchmarks.webs import CACHE
from models.embedding import Embedder

_embed = Embedder.embed


def cache_sentences() -> None:
    """Let every model of this process look its vectors up first."""
    Embedder.embed = _cached_embed


def _cached_embed(embedder: Embedder, text: str, tokens: int) -> np.ndarray:
    store, name = _store(os.getpid()), ascii([embedder.name, tokens, text])
    if row := store.execute("SELECT data FROM vector WHERE name = ?", (name,)).fetchone():
        return np.frombuffer(row[0], np.float32)
    vector = _embed(embedder, text, tokens)
    store.execute("REPLACE INTO vector VALUES (?, ?)", (name, vector.tobytes()))
    return vector


@cache
def _store(process: int) -> sqlite3.Connection:
    CACHE.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(CACHE / "sentences.sqlite", timeout=600, isolation_level=None)
    store.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS vector (name TEXT PRIMARY KEY, data BLOB)"
    )
    return store
