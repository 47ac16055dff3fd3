"""Finding a data set's files, and reading them however they were saved."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from linewatch.bounded import read_bounded
from linewatch.capture.files import OUTPUT_MARK

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"}
)
MAX_FILES = 1_000_000
MAX_LABEL_BYTES = 32 * 2**20
MAX_LINES = 200_000
MAX_PATH_PARTS = 64
# More namesakes than this are told apart by their folder's name first, which takes no search.
_FEW_NAMESAKES = 8
_SPLIT = re.compile(r"(?<![a-z])(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?![a-z])")
_BACKGROUND_FOLDERS = frozenset({"background", "backgrounds", "negative", "negatives"})


def files_in(folder: Path) -> list[Path]:
    """Every file in and below a folder, in order, but for hidden ones and linewatch's own."""
    found: list[Path] = []
    seen = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        here = Path(place)
        if here.resolve() in seen or (OUTPUT_MARK in names and here != folder):
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(n for n in folders if not n.startswith((".", "__MACOSX", "@eaDir")))
        found += [here / name for name in sorted(names) if not name.startswith(".")]
        if len(found) > MAX_FILES:
            raise ValueError(f"it holds more than the limit of {MAX_FILES:,} files")
    return found


def with_suffix(files: Iterable[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def read_bytes(path: Path, limit: int = MAX_LABEL_BYTES) -> bytes:
    try:
        return read_bounded(path, limit)
    except OSError as error:
        raise ValueError(f"cannot read the file: {error.strerror}") from error


def read_text(path: Path, limit: int = MAX_LABEL_BYTES) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    data = read_bytes(path, limit)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text. Save the file as UTF-8") from error


def read_lines(path: Path) -> list[str]:
    lines = re.split(r"\r\n?|\n", read_text(path).rstrip(), maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise ValueError(f"the file has more than the limit of {MAX_LINES:,} lines")
    return lines


def read_list(path: Path) -> list[str]:
    """The lines of a file that have something on them."""
    return [text for line in read_lines(path) if (text := line.strip())]


def tidy(name: object) -> str:
    """A class's name, the same however its accents and spaces were typed."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def split_named(name: str) -> str | None:
    """The split that a name such as `valid` or `instances_train2017` speaks of, if just one."""
    named = {"".join(groups) for groups in _SPLIT.findall(name.lower())}
    return named.pop() if len(named) == 1 else None


def split_of(folder: Path, root: Path) -> str | None:
    """By the outermost folder below the root that names one."""
    parts = folder.parts[len(root.parts) :] if folder.is_relative_to(root) else ()
    return next(filter(None, map(split_named, parts)), None)


def backgrounds(photos: Iterable[Path], labelled: set[Path]) -> list[Path]:
    """The photos with no label file that belong to the set. Masks and previews lie elsewhere."""
    folders = {photo.parent for photo in labelled}
    return [
        photo
        for photo in photos
        if photo not in labelled
        and (photo.parent in folders or photo.parent.name.lower() in _BACKGROUND_FOLDERS)
    ]


def folded(name: str) -> str:
    """Windows and macOS tell no two names apart by case, or by how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


class Photos:
    """Finds the photo that a label file means, though the path in it is from another machine."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.paths = with_suffix(files, *PHOTO_SUFFIXES)
        # Under its stem, with each folder above it, and with each tail of its path.
        self._index: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.paths:
            folders = tuple(map(folded, path.parts[:-1]))
            for depth in range(len(folders) + 1):
                self._index[*folders[depth:], folded(path.stem)].append(path)

    def find(self, written: str, beside: Path, split: str | None = None) -> Path | None:
        """The longest tail of the path decides, then its suffix, the split, and the nearest."""
        name = PureWindowsPath(written.strip())
        stem = name.stem if name.suffix.lower() in PHOTO_SUFFIXES else name.name
        key = tuple(map(folded, (*name.parts[-MAX_PATH_PARTS:-1], stem)))
        home = tuple(map(folded, beside.parts))
        tails = [(*home, *key), *(key[start:] for start in range(len(key)))]
        tail = next((tail for tail in tails if tail in self._index), ())
        options = self._index.get(tail, [])
        if len(options) > _FEW_NAMESAKES:
            options = self._index.get((*home[-1:], *tail), options)
        if len(options) < 2:
            return options[0] if options else None
        ranks = {
            path: (
                path.suffix.lower() == name.suffix.lower(),
                sum(folder in (beside, *beside.parents) for folder in path.parents),
                bool(split) and split in map(split_named, path.parts[-3:-1]),
                len(set(path.parts[:-1]) & set(beside.parts)),
                not re.search("mask|segmentation", path.parent.name.lower()),
                path.stem == stem,
            )
            for path in options
        }
        first, second, *_ = sorted(options, key=ranks.__getitem__, reverse=True)
        if ranks[first] == ranks[second]:
            raise ValueError(f"'{written:.200}' could be {first} or {second}")
        return first
