"""Pascal VOC: an XML file a photo, beside it or in `Annotations`."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from linewatch.boxes import Floats
from linewatch_lab.dataset import files as disk
from linewatch_lab.dataset.contents import Contents, Item
from linewatch_lab.dataset.faults import Fault, noting
from linewatch_lab.dataset.labels import Label, checked, rectangle
from linewatch_lab.dataset.sizes import to_shares

MAX_DEPTH = 20


def read_voc(root: Path, files: list[Path], faults: list[Fault]) -> Contents:
    photos = disk.Photos(files)
    labelled: dict[Path, list[tuple[str, Label]]] = {}
    for file in disk.with_suffix(files, ".xml"):
        with noting(faults, file):
            tree = _parse(file, faults)
            if tree is None or tree.tag != "annotation":
                continue
            # Files are renamed in pairs, and the name inside goes stale.
            split, inside = disk.split_of(file.parent, root), tree.findtext("filename", "")
            suffix = Path(inside.strip()).suffix.lower()
            own = file.stem + (suffix if suffix in disk.PHOTO_SUFFIXES else ".jpg")
            photo = photos.find(own, file.parent, split) or photos.find(inside, file.parent, split)
            if not photo or photo in labelled:
                reason = f"{photo.name} has another label file" if photo else "it has no photo"
                faults.append(Fault(file, None, f"{reason}, so it is left out", broken=False))
                continue
            size = (_number(tree, f"size/{side}", 0) for side in ("width", "height"))
            shares, labelled[photo] = to_shares(photo, *size), []
            for element in tree.iterfind("object"):
                with noting(faults, file, int(element.attrib["line"])):
                    labelled[photo].append(_label(element, shares))
    classes = tuple(sorted({name for objects in labelled.values() for name, _ in objects}))
    ids = {name: class_id for class_id, name in enumerate(classes)}
    chosen, splits = _image_sets(files, photos, faults), defaultdict(list)
    for photo in sorted({*labelled, *disk.backgrounds(photos.paths, set(labelled))}):
        labels = [replace(label, class_id=ids[name]) for name, label in labelled.get(photo, [])]
        split = chosen.get(photo) or disk.split_of(photo.parent, root) or "train"
        splits[split].append(Item(photo, labels))
    return classes, splits


def _parse(file: Path, faults: list[Fault]) -> Element | None:
    """Tags come in lower case, and each element has its line as an attribute."""
    data = disk.read_bytes(file)
    # An editor that saves as UTF-16 leaves the declaration as it was, so a byte order mark rules.
    marked = json.detect_encoding(data) != "utf-8"
    data = disk.read_text(file).encode() if marked else data
    builder, parser, depth = TreeBuilder(), expat.ParserCreate("utf-8" if marked else None), 0

    def start(tag: str, _: object) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise ValueError(f"elements nest deeper than the limit of {MAX_DEPTH}")
        builder.start(tag.lower(), {"line": str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.lower())

    def refuse(*_: object) -> None:
        raise ValueError("a label file may not declare XML entities")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        # XML allows no blank lines before the declaration, so they go after it.
        parser.Parse(re.sub(rb"\A(\s+)(<\?xml[^>]*>)", rb"\2\1", data), True)
    except expat.ExpatError as error:
        reason = f"not valid XML in UTF-8: {expat.ErrorString(error.code)}"
        faults.append(Fault(file, error.lineno, reason))
    except (ValueError, LookupError) as error:
        faults.append(Fault(file, parser.CurrentLineNumber, str(error)))
    else:
        return builder.close()
    return None


def _label(element: Element, shares: Callable[[Floats], Floats]) -> tuple[str, Label]:
    if not (name := disk.tidy(element.findtext("name", ""))):
        raise ValueError("the object has no <name>")
    if element.find("robndbox") is not None:  # roLabelImg's turned box
        keys = ("cx", "cy", "w", "h", "angle")
        x, y, width, height, angle = (_number(element, f"robndbox/{key}") for key in keys)
        points = rectangle(x - width / 2, y - height / 2, width, height, math.degrees(angle))
        return name, checked(0, shares(points), is_upright=False)
    left, right = sorted(_number(element, f"bndbox/{key}") for key in ("xmin", "xmax"))
    top, bottom = sorted(_number(element, f"bndbox/{key}") for key in ("ymin", "ymax"))
    degrees = _number(element, "attributes/attribute[name='rotation']/value", 0)  # CVAT's
    points = rectangle(left, top, right - left, bottom - top, degrees)
    return name, checked(0, shares(points), is_upright=not degrees)


def _number(element: Element, path: str, default: float | None = None) -> float:
    text, tag = element.findtext(path, "").strip(), path.rpartition("/")[2]
    if not text and default is not None:
        return default
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError(f"<{tag}> must hold a number, not '{text:.40}'")


def _image_sets(files: list[Path], photos: disk.Photos, faults: list[Fault]) -> dict[Path, str]:
    """The splits that `ImageSets/Main` lists."""
    chosen: dict[Path, str] = {}
    for file in disk.with_suffix(files, ".txt"):
        split = disk.split_named(file.stem)
        # `cat_val.txt` and the like are for classifiers.
        if split and file.stem.isalpha() and file.parent.name.lower() in {"main", "imagesets"}:
            with noting(faults, file):
                found = (photos.find(name, file.parent) for name in disk.read_list(file))
                chosen |= {photo: split for photo in found if photo}
    return chosen
