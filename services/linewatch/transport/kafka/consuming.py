"""The Kafka loop of every stage. It polls and commits; the work runs on other threads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition

from linewatch.transport import metrics
from linewatch.transport.failures import CrashError, OutageError, back_off_s, patiently
from linewatch.transport.kafka import broker
from linewatch.transport.kafka.ledger import Ledger, Task
from linewatch.transport.probes import Health
from linewatch.transport.settings import Settings

_MAX_HELD = 128
_POLL_S = 0.5
# A commit costs the client and the broker as much as a message, so in a flow they are fewer.
_COMMIT_S, _COMMIT_IN_FLOW_S = 0.25, 1.0
# Under `serve all`, a frame that kills one stage must not be counted against another's.
_ALONE = threading.Lock()
log = logging.getLogger(__name__)


class Loop(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, stage: str, handle: Callable[[Any, int], None], settings: Settings, health: Health
    ) -> None:
        self._stage, self._handle, self._settings, self._health = stage, handle, settings, health
        self._pool = ThreadPoolExecutor(settings.workers, stage)
        self._ledgers: dict[TopicPartition, Ledger] = {}
        # Includes attempts on partitions that have since gone to another replica.
        self._attempts: set[Future[None]] = set()
        self._risking: Task | None = None
        self._consumer: KafkaConsumer = None
        self._joined = False
        self._polled_at = self._committed_at = 0.0

    def run(self) -> None:
        patiently(self._session, self._health.stopping.is_set)

    def _session(self) -> None:
        name, timeout_ms = self._settings.topic(self._stage), self._settings.session_timeout_s * 1e3
        with broker.consumer(
            self._settings,
            group_id=name,
            session_timeout_ms=int(timeout_ms),
            heartbeat_interval_ms=int(min(timeout_ms / 4, 1000)),
            max_poll_interval_ms=60_000,
            max_poll_records=_MAX_HELD,
        ) as self._consumer:
            self._consumer.subscribe([name], listener=self)
            try:
                while not self._health.stopping.is_set():
                    with self._health.watching():
                        self._settle(_COMMIT_IN_FLOW_S if self._receive() else _COMMIT_S)
                        self._dispatch()
                self._drain()
            finally:
                self._forget()

    def on_partitions_assigned(self, _: object) -> None:
        self._joined = True
        self._health.set_ready(self._stage)

    def on_partitions_revoked(self, _: object) -> None:
        # This runs on the client's I/O thread, inside `poll`, where a blocking commit raises.
        if marks := self._marks(leaving=True):
            self._consumer.commit_async(marks)
        self._forget()

    def on_partitions_lost(self, _: object) -> None:
        self._forget()

    def _forget(self) -> None:
        for attempt in self._attempts:
            attempt.cancel()
        self._ledgers, self._joined = {}, False
        self._end_risk()

    def _tasks(self) -> Iterator[Task]:
        return (task for ledger in self._ledgers.values() for task in ledger.tasks)

    def _receive(self) -> bool:
        """Whether any came. While we are full, polling goes on unfed, to stay in the group."""
        consumer, tasks = self._consumer, list(self._tasks())
        full = len(tasks) >= _MAX_HELD
        timeout_s = _POLL_S
        if self._joined and (full or any(task.alone for task in tasks)):
            if self._attempts:
                wait(self._attempts, _POLL_S, "FIRST_COMPLETED")
            else:
                time.sleep(0.02)
            if time.monotonic() - self._polled_at < _POLL_S:
                return False
            timeout_s = 0.02
        (consumer.pause if full else consumer.resume)(*consumer.assignment())
        batches = consumer.poll(timeout_s * 1000)
        for part, messages in batches.items():
            if part not in self._ledgers:
                found = consumer.committed(part, metadata=True, timeout_ms=broker.TIMEOUT_MS)
                end = consumer.highwater(part) or 0
                self._ledgers[part] = Ledger(messages[0].offset, end, found)
            for message in messages:
                self._ledgers[part].add(message)
        self._polled_at = time.monotonic()
        return bool(batches)

    def _settle(self, commit_every_s: float) -> None:
        """Take note of the attempts that have ended, and commit."""
        self._attempts = {attempt for attempt in self._attempts if not attempt.done()}
        urgent = any(ledger.committed is None for ledger in self._ledgers.values())
        for task in self._tasks():
            if error := task.failure:
                self._postpone(task, error)
        risked = self._risking
        if risked and (risked.finished or not risked.attempt):
            self._end_risk()  # we survived, so the attempt is uncounted, even if it met an outage
            urgent = True
        if urgent or time.monotonic() - self._committed_at > commit_every_s:
            self._commit()
        ends = {part: self._consumer.highwater(part) or 0 for part in self._ledgers}
        lag = sum(max(end - self._ledgers[part].position, 0) for part, end in ends.items())
        metrics.LAG.labels(self._stage).set(lag)

    def _postpone(self, task: Task, error: BaseException) -> None:
        if not isinstance(error, OutageError):
            raise error
        metrics.OUTAGES.labels(error.dependency).inc()
        if isinstance(error, CrashError):
            task.alone, task.deaths = True, task.deaths + (task is self._risking)
        if task.outages % 20 == 0:
            frame_id = broker.headers_of(task.message).get("frame-id")
            log.warning("Waiting for %s", error, extra={"frame_id": frame_id})
        task.attempt, task.outages = None, task.outages + 1
        task.not_before = time.monotonic() + back_off_s(task.outages)

    def _dispatch(self) -> None:
        now = time.monotonic()
        heads = [ledger.tasks[0] for ledger in self._ledgers.values() if ledger.tasks]
        if not any(task.alone for task in heads):
            due = [task for task in self._tasks() if not task.attempt and task.not_before <= now]
            for task in sorted(due, key=lambda task: task.message.timestamp):
                if not task.alone:  # it waits until it is first, where a commit can count for it
                    self._start(task)
            return
        due = [task for task in heads if task.alone and not task.attempt and task.not_before <= now]
        if due and not self._attempts and _ALONE.acquire(blocking=False):
            self._risking = min(due, key=lambda task: task.message.timestamp)
            self._commit()
            self._start(self._risking)

    def _start(self, task: Task) -> None:
        task.attempt = self._pool.submit(self._attempt, task)
        self._attempts.add(task.attempt)

    def _attempt(self, task: Task) -> None:
        with self._health.watching():
            self._handle(task.message, task.deaths)

    def _end_risk(self) -> None:
        if self._risking:
            self._risking = None
            _ALONE.release()

    def _marks(self, *, leaving: bool) -> dict[TopicPartition, Any]:
        risking = None if leaving else self._risking
        for ledger in self._ledgers.values():
            ledger.advance()
        marks = {p: at.mark(risking=risking, leaving=leaving) for p, at in self._ledgers.items()}
        return {part: mark for part, mark in marks.items() if mark != self._ledgers[part].committed}

    def _commit(self, *, leaving: bool = False) -> None:
        if marks := self._marks(leaving=leaving):
            self._consumer.commit(marks, timeout_ms=broker.TIMEOUT_MS)
            for part, mark in marks.items():
                self._ledgers[part].committed = mark
        self._committed_at = time.monotonic()

    def _drain(self) -> None:
        """Finish what has begun. A frame that hangs leaves its partition open, as a death does."""
        running = [attempt for attempt in self._attempts if not attempt.cancel()]
        self._commit(leaving=not wait(running, self._settings.drain_s).not_done)
