"""The detect stage: from a prepared picture to its objects."""

from linewatch.detect.backend import Backend

__all__ = ["Backend"]
