"""Text as vectors of meaning, from a sentence model that is downloaded once."""

from models.embedding.embedder import Embedder, embedder_for
from models.embedding.lexicon import Bags, Vectors, unit
from models.embedding.model_files import ModelUnavailableError, prepared

__all__ = [
    "Bags",
    "Embedder",
    "ModelUnavailableError",
    "Vectors",
    "embedder_for",
    "prepared",
    "unit",
]
