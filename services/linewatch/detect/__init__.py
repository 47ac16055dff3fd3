"""The detect stage: from a prepared picture to its objects."""

from linewatch.detect.backend import Backend
from linewatch.detect.finder import Finder

__all__ = ["Backend", "Finder"]
