"""Object detection from example lines: LSOD and RAP (Barbosa and Freire, 2010)."""

from typing import TYPE_CHECKING

from models.lsod.options import DetectorOptions
from models.lsod.results import Detection, ObjectLine, RuleInfo

if TYPE_CHECKING:
    from models.lsod.detector import ObjectDetector

__all__ = ["Detection", "DetectorOptions", "ObjectDetector", "ObjectLine", "RuleInfo"]


def __getattr__(name: str) -> "type[ObjectDetector]":
    # Reading the options, as every command does, must not wait for NumPy and SciPy.
    if name != "ObjectDetector":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from models.lsod.detector import ObjectDetector

    return ObjectDetector
