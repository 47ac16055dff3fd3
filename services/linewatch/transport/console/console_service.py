"""`linewatch serve console`: the jobs that the runner supervises."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from linewatch.capture.cameras import Cameras
from linewatch.console.access import Access
from linewatch.console.history import search
from linewatch.console.history.database import Database
from linewatch.console.history.keeping import History
from linewatch.console.history.retention import Retention
from linewatch.console.server import serving
from linewatch.console.state import Console
from linewatch.transport import metrics
from linewatch.transport.console.console_feed import feed
from linewatch.transport.console.console_line import RemoteLine
from linewatch.transport.failures import OutageError, patiently
from linewatch.transport.kafka import topics
from linewatch.transport.kafka.broker import Sender
from linewatch.transport.probes import Health
from linewatch.transport.settings import Settings, addresses
from linewatch.transport.storage.store import Store

_NO_KAFKA = "No contact with Kafka, so new alarms do not show here."


def console_jobs(
    settings: Settings, store: Store, sender: Sender, health: Health, own: Cameras | None = None
) -> list[Callable[[], None]]:
    """The pages are served from now on, and say so while a dependency is down."""
    tls = settings.console_cert_file, settings.console_key_file
    access = Access(*addresses(settings.console_listen)[0], settings.console_password, *tls)
    limits = Retention(settings.result_days, settings.evidence_days, settings.console_max_mb)
    history = History(Database(settings.state_dir / "console"), limits)
    line, stopping = RemoteLine(settings, store, own), health.stopping
    console = Console.of(history, line)
    server = ExitStack()
    server.enter_context(serving(console, access))

    def serve() -> None:
        with server:
            health.set_ready("console")
            stopping.wait()

    def read() -> None:
        try:
            topics.ensure(settings)
            feed(console, line, settings, health)
        except OutageError:
            line.report("kafka", _NO_KAFKA)
            raise

    def send(camera: str, events: Sequence[bytes]) -> None:
        sender.send(
            topics.INCIDENTS, camera, events, {"content-type": "application/cloudevents+json"}
        )

    def keep_house() -> bool:
        with history.database.reading() as db:
            metrics.INCIDENTS_WAITING.set(search.waiting(db)[0])
        return history.forget_some()

    def every(interval_s: float, step: Callable[[], bool | None]) -> Callable[[], None]:
        """A step that returns True has more to do."""

        def repeat() -> None:
            while not stopping.wait(0.02 if patiently(step, stopping.is_set) else interval_s):
                pass

        return repeat

    return [
        serve,
        every(1, read),
        every(0.1, partial(history.publish, send)),
        every(2, keep_house),
        every(5, line.look_at_stations),
        *(every(0.5, partial(line.look_at_cameras, address)) for address in line.captures),
    ]
