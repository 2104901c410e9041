"""Object detection from example lines: LSOD and RAP (Barbosa and Freire, 2010)."""

from models.lsod.detector import ObjectDetector
from models.lsod.options import DetectorOptions
from models.lsod.results import Detection, ObjectLine, RuleInfo

__all__ = ["Detection", "DetectorOptions", "ObjectDetector", "ObjectLine", "RuleInfo"]
