"""Doubting long objects that look like none of the frame's parts, such as a tray's dark groove.

The networks judge each place alone, and must allow for light parts and for dark. But in one frame
a long part has about the cross-section of the short ones.
"""

from dataclasses import replace

import numpy as np

from linewatch.boxes import Floats, Pixels
from linewatch.detect.candidates import Candidates
from linewatch.detect.chains import SUSPECT_RATIO
from linewatch.detect.strips import levels_at

# Places in a box, as shares of its length and width.
_ALONG, _ACROSS = np.meshgrid(np.linspace(-0.36, 0.36, 9), np.linspace(-0.9, 0.9, 15))
_SURE = 0.8
_FEWEST_PARTS, _MOST_PARTS = 20, 200
# The correlation with the likest part. The least among 936 rendered long hulls was about this.
_ALIKE = 0.85
# An unlike object's odds are multiplied by this, so one that the networks are sure of still alarms.
_ODDS = 0.12


def doubt_odd_ones(image: Pixels, found: Candidates) -> Candidates:
    parts = found.boxes[~found.coarse & (found.confidence > _SURE)]
    if len(parts) < _FEWEST_PARTS:
        return found
    longest_px = SUSPECT_RATIO * np.median(parts[:, 2])
    parts, long = parts[parts[:, 2] <= longest_px], ~found.coarse & (found.boxes[:, 2] > longest_px)
    if not long.any():
        return found
    parts = parts[:: -(-len(parts) // _MOST_PARTS)]
    alike = (_sections(image, found.boxes[long]) @ _sections(image, parts).T).max(axis=1)
    # A line along the frame's very edge shows no second flank, and is most often the tray's.
    centres, widths = found.boxes[long, :2], found.boxes[long, 3]
    alike *= np.minimum(centres, image.shape[::-1] - centres).min(axis=1) > widths / 2
    odds = np.ones(len(found))
    odds[long] = np.where(alike > _ALIKE, 1, _ODDS)
    share = found.confidence * odds
    return replace(found, confidence=share / (share + 1 - found.confidence))


def _sections(image: Pixels, boxes: Floats) -> Floats:
    """Brightness across each box, with a mean of 0 and a norm of 1."""
    sections = np.median(levels_at(image, boxes, _ALONG, _ACROSS), axis=2)
    sections -= sections.mean(axis=1, keepdims=True)
    return np.asarray(sections / (np.linalg.norm(sections, axis=1, keepdims=True) + 1e-6))
