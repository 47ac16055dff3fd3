"""From photos of good books to a station for their title."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from linewatch import quality, stations
from linewatch.boxes import Pixels
from linewatch.capture.decoding import Picture, pixels_of
from linewatch.capture.files import Listing
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.inspector import Inspector
from linewatch.out_folder import claim
from linewatch.preprocess import prepare
from linewatch.quality.blind_spots import blind_spots
from linewatch.quality.learning import learn
from linewatch.quality.spine import spine_of
from linewatch.records import Frame, Objects, digest
from linewatch.report.pictures import overview
from linewatch.station import Station
from linewatch.station.editing import yaml_text
from linewatch.station.settings import Quality
from linewatch.station.title import Title
from linewatch.wording import source_name

PICTURE = "title.jpg"
_MODELS = {"model": "spine.onnx", "tracer": "marks.onnx"}
STATION_FILES = (stations.FILE_NAME, *_MODELS.values())


def teach(  # noqa: PLR0913
    photos: Listing,
    out: Path,
    say: Callable[[str], None],
    *,
    name: str | None = None,
    like: str = "books",
    overwrite: bool = False,
) -> Path:
    """Write a station like `like`, for the title in the photos, and return its file."""
    name = out.resolve().name[:100] if name is None else name
    if not 0 < len(name) <= 100:
        raise LinewatchError("--name must have 1 to 100 characters.")
    inspector = Inspector(like)
    if not inspector.station.settings.quality:
        raise LinewatchError(f"--station must be one for books, and '{like}' has no quality.title.")
    if photos.has_video:
        raise LinewatchError("A title is taught from photos, not from a video.")
    named = [(source_name(path), path) for path in photos.files]
    station, title, picture = learn_title(inspector, named, name)
    file = write_station(station, out, overwrite=overwrite, beside=(PICTURE,))
    (out / PICTURE).write_bytes(picture)
    say(f"Learned '{name}' from {len(named)} photos: {summary(title)}")
    spots = blind_spots(title)
    say("Blind spots:" + "".join(f"\n  {spot}" for spot in spots) if spots else "No blind spots.")
    say(f"Check the numbering: {source_name(out / PICTURE)}\nStation: {source_name(file)}")
    return file


class Learned(NamedTuple):
    """`picture` is a JPEG of the first book, with its signatures numbered."""

    station: Station
    title: Title
    picture: bytes


def learn_title(inspector: Inspector, photos: Iterable[tuple[str, Picture]], name: str) -> Learned:
    """A station like the inspector's, for the title that these named photos agree on."""
    first_image, seen = _look(inspector, photos)
    title = learn({source: spine_of(objects) for source, objects in seen.items()})
    changes = {"name": name, "quality": Quality(title=title)}
    station = replace(
        inspector.station, settings=inspector.station.settings.model_copy(update=changes)
    )
    inspections = [quality.judge(Frame(source), found, station) for source, found in seen.items()]
    for inspection in inspections:
        if inspection.alarms:
            source, why = inspection.frame.source, inspection.alarms[0].message
            raise LinewatchError(f"The photos disagree. Against their mean, {source}: {why}.")
    return Learned(station, title, overview(first_image[0], inspections[0]))


def write_station(
    station: Station, out: Path, *, overwrite: bool, beside: tuple[str, ...] = ()
) -> Path:
    """A book station, with its models beside it so that the folder can be moved."""
    claim(out, STATION_FILES + beside, overwrite=overwrite)
    (out / _MODELS["model"]).write_bytes(station.detector)
    (out / _MODELS["tracer"]).write_bytes(station.tracer or b"")
    keys: dict[str, Any] = station.settings.model_dump(mode="json", exclude_defaults=True)
    keys["detect"] |= _MODELS
    file = out / stations.FILE_NAME
    file.write_text(yaml_text({"version": station.settings.version} | keys), encoding="utf-8")
    return file


def _look(
    inspector: Inspector, photos: Iterable[tuple[str, Picture]]
) -> tuple[list[Pixels], dict[str, Objects]]:
    """The first photo, if there is one, and the objects of each."""
    settings = inspector.station.settings
    first: list[Pixels] = []
    seen: dict[str, Objects] = {}
    originals: dict[str, str] = {}
    for source, photo in photos:
        try:
            image = pixels_of(photo, settings.capture)
            objects = inspector.finder.find(prepare(image, settings.preprocess))
            spine_of(objects)
        except UnreadableError as error:
            raise LinewatchError(f"{source} is unreadable. {str(error).capitalize()}.") from error
        if original := originals.get(content := digest(objects.boxes.tolist())):
            raise LinewatchError(f"{source} is the same photo as {original}. Use different books.")
        originals[content], seen[source] = source, objects
        first = first or [image]
    return first, seen


def summary(title: Title) -> str:
    ladder, step = title.ladder, title.spacing
    moves = (ladder[1:] - ladder[:-1]) / step
    restarts = [str(number + 2) for number, move in enumerate(moves) if abs(move) > 1.5]
    pairs = enumerate(pairwise(moves))
    turns = [str(n + 2) for n, (a, b) in pairs if a * b < 0 and max(abs(a), abs(b)) < 1.5]
    courses = [f"starts again at {', '.join(restarts)}"] * bool(restarts)
    courses += [f"turns back at {', '.join(turns)}"] * bool(turns)
    return (
        f"{title.signatures} signatures, on a ladder that {' and '.join(courses) or 'runs once'}.\n"
        f"The first mark is {ladder[0]:.1%} along the spine, a step is {step:.1%}, "
        f"and a mark may be {title.leeway:.1%} from its place."
    )
