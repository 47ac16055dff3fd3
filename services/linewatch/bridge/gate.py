"""One gate's logic, the same for MQTT and Modbus. It does no I/O, and belongs to one thread."""

import itertools
import time
from collections import deque
from collections.abc import Callable

from linewatch.bridge.bridge_file import GateSettings
from linewatch.bridge.parts import Number, Part, Reason, Sighting
from linewatch.records import frame_id

MAX_PARTS = 256
# Under half of the 180 ms between two books at 20,000 an hour.
_HARDWARE_WINDOW_MS = 80


class Gate:
    """Each trigger is decided once, and whatever is in doubt is a reject."""

    def __init__(self, settings: GateSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings, self._clock = settings, clock
        self.on_trigger: Callable[[Part], None] = lambda _: None
        self.on_verdict: list[Callable[[Part], None]] = []
        self.ready = self.stop = self.camera_triggers_itself = False
        self.rejects_in_a_row = 0
        self.parts: deque[Part] = deque()
        """Those that wait for a verdict or hold one, in the order of their triggers."""
        self._uncounted: deque[Part] = deque()
        self._unclaimed: deque[Sighting] = deque(maxlen=16)
        self._ordinals = itertools.count()
        self._frames_ahead: int | None = None

    def trigger(self, number: Number | None) -> None:
        """None stands for a trigger whose part number could not be read."""
        self.expire()
        part = Part(number, next(self._ordinals), self._clock())
        if len(self.parts) >= MAX_PARTS:
            self.stop = True
            self.decide(part, Reason.BAD_TRIGGER)
            return
        namesakes = [each for each in self.parts if each.number == number]
        self.parts.append(part)
        self._uncounted.append(part)
        if namesakes or number is None:  # the PLC could not tell whose verdict it gets
            for each in (*namesakes, part):
                self.decide(each, Reason.BAD_TRIGGER)
            return
        self.on_trigger(part)
        for _ in range(len(self._unclaimed)):  # a result can outrun the PLC's message
            self._pair(self._unclaimed.popleft())

    def see(self, sighting: Sighting) -> None:
        self.expire()
        if self.camera_triggers_itself:
            self._pair(sighting)
            return
        for part, following in itertools.pairwise([*self.parts, None]):
            if part and frame_id(self.settings.camera, part.key) == sighting.frame_id:
                # Once the next part has arrived, the frame may show that one.
                overtaken = following is not None and following.triggered_s < sighting.taken_s
                in_time = _near(part, sighting, self.settings.window_ms)
                reason = sighting.reason if in_time and not overtaken else Reason.MISMATCH
                self.decide(part, reason, sighting.frame_id)

    def _pair(self, sighting: Sighting) -> None:
        """Nothing ties such a frame to a part, so the time and the count must both agree."""
        window_ms = self.settings.window_ms or _HARDWARE_WINDOW_MS
        near = [part for part in self.parts if _near(part, sighting, window_ms)]
        if not near:
            self._unclaimed.append(sighting)
        for part in near:
            if part.reason is None:
                ahead = sighting.sequence - part.ordinal
                sure = len(near) == 1 and self._frames_ahead in (None, ahead)
                self._frames_ahead = ahead
                self.decide(part, sighting.reason if sure else Reason.MISMATCH, sighting.frame_id)

    def expire(self) -> None:
        now_s = self._clock()
        for part in list(self._uncounted):
            if now_s >= part.triggered_s + self.settings.deadline_ms / 1000:
                self.decide(part, Reason.LATE)
        oldest_s = now_s - self.settings.hold_ms / 1000
        while self.parts and self.parts[0].reason and self.parts[0].decided_s <= oldest_s:
            self.parts.popleft()

    def decide(self, part: Part, reason: Reason, judged_on: str | None = None) -> None:
        if part.reason:
            return
        part.reason, part.frame_id, part.decided_s = reason, judged_on, self._clock()
        # Verdicts come in any order, and "in a row" means on the belt.
        while self._uncounted and self._uncounted[0].reason:
            passed = self._uncounted.popleft().reason is Reason.PASS
            self.rejects_in_a_row = 0 if passed else self.rejects_in_a_row + 1
            self.stop |= self.rejects_in_a_row >= self.settings.stop_after
        for listener in self.on_verdict:
            listener(part)

    def reset(self) -> None:
        self.stop, self.rejects_in_a_row = False, 0


def _near(part: Part, sighting: Sighting, window_ms: int | None) -> bool:
    return window_ms is None or abs(sighting.taken_s - part.triggered_s) * 1000 <= window_ms
