"""The quality stage: from a book's folds and marks to its verdict and its faulty signatures."""

from linewatch.quality.judging import judge

__all__ = ["judge"]
