"""Teaching a title from the next books that pass a camera."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from linewatch.capture.decoding import Picture
from linewatch.console.history.database import now_ms
from linewatch.console.line import Line
from linewatch.console.messages import Result
from linewatch.errors import LinewatchError
from linewatch.inspector import Inspector
from linewatch.quality.learning import MIN_PHOTOS
from linewatch.station import Station
from linewatch.teaching import Learned, learn_title

Photo = Callable[[], Picture | None]
MAX_LESSONS = 32
log = logging.getLogger(__name__)


@dataclass
class Lesson:
    """It ends with `learned`, which waits to be confirmed, or with a `refusal`."""

    camera: str
    name: str
    signatures: int
    like: Station
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    began_ms: int = field(default_factory=now_ms)
    books: int = 0
    photos: list[Photo] = field(default_factory=list)
    book_in_view: bool = False
    learned: Learned | None = None
    refusal: str = ""


class Lessons:
    """One for each camera at a time. They are not kept over a restart."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._lock, self._learning = threading.Lock(), threading.Lock()
        self.by_camera: dict[str, Lesson] = {}

    def begin(self, camera: str, station: str, name: str, signatures: int) -> Lesson:
        """`station` is the camera's present one, and `signatures` what the job ticket says."""
        self._check_unused(name)
        like = self._line.station(station)
        if not like.settings.quality:
            raise LinewatchError(f"Switch {camera} to a station for books first. It has {station}.")
        with self._lock:
            if len(self.by_camera.keys() - {camera}) >= MAX_LESSONS:
                raise LinewatchError(f"{MAX_LESSONS} titles are being taught. Discard one first.")
            self.by_camera[camera] = Lesson(camera, name, signatures, like)
            return self.by_camera[camera]

    def find(self, lesson_id: str) -> Lesson:
        for lesson in list(self.by_camera.values()):
            if lesson.id == lesson_id:
                return lesson
        raise LinewatchError("This teaching has ended, or the console has restarted since.")

    def observe(self, result: Result, photo: Photo) -> None:
        with self._lock:
            lesson = self.by_camera.get(result.camera)
            if not lesson or lesson.books == MIN_PHOTOS or result.captured_ms < lesson.began_ms:
                return
            # A camera at a fixed rate sees each book many times.
            same_book = lesson.book_in_view and result.stream is not None
            lesson.book_in_view = result.book is not None
            if result.book and not same_book:
                lesson.photos.append(photo)
                lesson.books += 1
                if lesson.books == MIN_PHOTOS:
                    threading.Thread(target=self._learn, args=[lesson], daemon=True).start()

    def confirm(self, lesson: Lesson) -> None:
        """Save the title, and switch the camera to it. If switching fails, it stays saved."""
        if not lesson.learned:
            raise LinewatchError("The title has not been learned.")
        self._check_unused(lesson.name)
        self._line.save(lesson.learned.station)
        self.discard(lesson)
        if any(state.name == lesson.camera for state in self._line.cameras()):
            try:
                self._line.switch(lesson.camera, lesson.name)
            except LinewatchError as error:
                message = f"{lesson.name} is saved, but {lesson.camera} was not switched to it"
                raise LinewatchError(f"{message}: {error}") from error

    def discard(self, lesson: Lesson) -> None:
        with self._lock:
            if self.by_camera.get(lesson.camera) is lesson:
                del self.by_camera[lesson.camera]

    def _check_unused(self, name: str) -> None:
        if not name or not name.isprintable():
            raise LinewatchError("A title needs a name, of printable characters.")
        if name in self._line.stations():
            raise LinewatchError(f"There is a station named {name} already. Choose another name.")

    def _learn(self, lesson: Lesson) -> None:
        try:
            with self._learning:
                learned = learn_title(Inspector(lesson.like), _photos(lesson), lesson.name)
        except Exception as error:
            log.warning(
                "Teaching failed: %s", error, exc_info=not isinstance(error, LinewatchError)
            )
            lesson.refusal = str(error) or type(error).__name__
            return
        finally:
            lesson.photos.clear()
        if (counted := learned.title.signatures) == lesson.signatures:
            lesson.learned = learned
        else:
            lesson.refusal = (
                f"These books have {counted} signatures, and you expected {lesson.signatures}. "
                "Check the job ticket, and that every feeder is loaded."
            )


def _photos(lesson: Lesson) -> list[tuple[str, Picture]]:
    photos = []
    for number, fetch in enumerate(lesson.photos, 1):
        if (photo := fetch()) is None:
            raise LinewatchError(f"The picture of book {number} is no longer kept.")
        photos.append((f"book {number}", photo))
    return photos
