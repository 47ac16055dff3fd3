"""COCO: a JSON file a split, or one for all, with boxes, polygons or masks in pixels."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from linewatch.boxes import Floats
from linewatch_lab.dataset import files as disk
from linewatch_lab.dataset.coco_records import Annotation, Category, Image
from linewatch_lab.dataset.contents import Contents, Item
from linewatch_lab.dataset.faults import Fault, noting
from linewatch_lab.dataset.labels import checked
from linewatch_lab.dataset.sizes import to_shares

Record = TypeVar("Record", Annotation, Category, Image)

MAX_BYTES = 512 * 2**20
MAX_BAD_ENTRIES = 1000
_KEYS = re.compile('"(categories|category_id|file_name)"')
_NAMES = re.compile("(?i)annotations|coco|instances")
_GAP = re.compile(r"[\s,:]*")


def read_coco(root: Path, sources: list[Path], files: list[Path], faults: list[Fault]) -> Contents:
    """`sources` that are not COCO are passed over."""
    photos, ids = disk.Photos(files), dict[str, int]()
    splits: dict[str, dict[Path, Item]] = defaultdict(dict)
    named = {f: disk.split_named(f.stem) or disk.split_of(f.parent, root) for f in sources}
    # A file of all the photos may lie beside the files of the splits, so it goes last.
    for file in sorted(sources, key=lambda file: named[file] is None):
        with noting(faults, file):
            for item in _File(file, faults).items(photos, named[file], ids):
                if named[file] or not any(item.path in part for part in splits.values()):
                    split = named[file] or disk.split_of(item.path.parent, root) or "train"
                    splits[split].setdefault(item.path, item)
    used = {photo for part in splits.values() for photo in part}
    if used and (unlisted := disk.backgrounds(photos.paths, used)):
        reason = f"no JSON file lists it, so it is left out ({len(unlisted):,} such photos in all)"
        faults.append(Fault(unlisted[0], None, reason, broken=False))
    return tuple(ids), {split: [part[p] for p in sorted(part)] for split, part in splits.items()}


class _File:
    def __init__(self, path: Path, faults: list[Fault]) -> None:
        self._path, self._faults = path, faults
        self._rows: dict[str, list[tuple[int, Any]]] = {}
        text = disk.read_text(path, MAX_BYTES)
        # Even if it is cut short or empty, so that a split never goes missing in silence.
        if not (
            _KEYS.search(text)
            or _NAMES.search(path.stem)
            or (disk.split_named(path.stem) and not text)
        ):
            return
        try:
            if isinstance(keys := json.loads(text), dict) and "images" in keys:
                is_detection = "categories" in keys or '"category_id"' in text
                del keys
                self._rows = _lists_with_lines(text) if is_detection else {}
        except json.JSONDecodeError as error:
            faults.append(Fault(path, error.lineno, f"not valid JSON: {error.msg}"))
        except RecursionError:
            raise ValueError("its JSON nests too deeply") from None

    def items(self, photos: disk.Photos, split: str | None, ids: dict[str, int]) -> list[Item]:
        """`ids` gains this file's classes."""
        categories = {c.id: c for _, c in self._each("categories", Category)}
        annotations = list(self._each("annotations", Annotation))
        used = {annotation.category_id for _, annotation in annotations}
        parents = {category.supercategory for category in categories.values()}
        for key, category in sorted(categories.items(), key=lambda pair: (len(pair[0]), pair[0])):
            # Roboflow lists the project's name as a class above the others.
            if (
                key in used
                or category.name not in parents
                or category.name == category.supercategory
            ):
                ids.setdefault(disk.tidy(category.name), len(ids))
        images: dict[str, tuple[Item, Callable[[Floats], Floats]] | None] = {}
        for line, image in self._each("images", Image):
            with noting(self._faults, self._path, line):
                if image.id in images:
                    raise ValueError(f"two images have the id {image.id}")
                images[image.id] = None
                if photo := photos.find(image.file_name, self._path.parent, split):
                    shares = to_shares(photo, image.width or 0, image.height or 0)
                    images[image.id] = Item(photo, []), shares
                else:
                    reason = f"found no photo '{image.file_name:.200}', so it is left out"
                    self._faults.append(Fault(self._path, line, reason, broken=False))
        all_boxes = all(annotation.is_plain_box() for _, annotation in annotations)
        for line, annotation in annotations:
            with noting(self._faults, self._path, line, annotation.title):
                if annotation.image_id not in images:
                    raise ValueError(f"no image has the id {annotation.image_id}")
                if annotation.category_id not in categories:
                    raise ValueError(f"no category has the id {annotation.category_id}")
                if found := images[annotation.image_id]:
                    class_id = ids[disk.tidy(categories[annotation.category_id].name)]
                    points, is_upright = annotation.outline()
                    label = checked(class_id, found[1](points), is_upright=is_upright or all_boxes)
                    found[0].labels.append(label)
        return [found[0] for found in images.values() if found]

    def _each(self, key: str, kind: type[Record]) -> Iterator[tuple[int, Record]]:
        bad = 0
        for number, (line, row) in enumerate(self._rows.get(key, []), 1):
            try:
                yield line, kind.model_validate(row)
            except ValidationError as error:
                first = error.errors()[0]
                place = "".join(f"{part}: " for part in first["loc"][:1])
                reason = f"entry {number} of '{key}': {place}{first['msg']}"
                self._faults.append(Fault(self._path, line, reason))
                if (bad := bad + 1) >= MAX_BAD_ENTRIES:
                    raise ValueError(f"'{key}' is not read past {bad:,} broken entries") from None


def _lists_with_lines(text: str) -> dict[str, list[tuple[int, Any]]]:
    """The lists in a valid JSON object, each entry with its line. No JSON library gives lines."""
    decode, lists = json.JSONDecoder().raw_decode, dict[str, list[tuple[int, Any]]]()

    def after_gap(at: int) -> int:
        gap = _GAP.match(text, at)
        return gap.end() if gap else at

    at, counted, line = text.index("{") + 1, 0, 1
    while text[at := after_gap(at)] != "}":
        key, at = decode(text, at)
        if text[at := after_gap(at)] != "[":
            at = decode(text, at)[1]
            continue
        at += 1
        while text[at := after_gap(at)] != "]":
            line, counted = line + text.count("\n", counted, at), at
            entry, at = decode(text, at)
            lists.setdefault(key, []).append((line, entry))
        at += 1
    return lists
