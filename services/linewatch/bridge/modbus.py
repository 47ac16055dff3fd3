"""The gates as the registers of a Modbus TCP server."""

from collections.abc import Sequence

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from linewatch.bridge.bridge_file import REGISTERS_A_GATE
from linewatch.bridge.gate import Gate
from linewatch.bridge.pulse import Pulse
from linewatch.errors import LinewatchError
from linewatch.transport.settings import addresses

_PART, _RESET = 0, 1
_SLOTS = 16
_LARGEST = 0xFFFF
_READ_AND_WRITE_REGISTERS = {3, 4, 6, 16, 23}
# A PLC that loses power leaves its connection open, and the server takes only 100.
MAX_SILENCE_S = 600


class Registers:
    """One gate's block. A read is one snapshot, since the gate belongs to this thread."""

    def __init__(self, gate: Gate, pulse: Pulse) -> None:
        self._gate, self._pulse, self._written = gate, pulse, [0, 0]

    def write(self, offset: int, value: int) -> None:
        """Only a change counts, since many PLCs write their outputs again in every cycle."""
        before, self._written[offset] = self._written[offset], value
        if offset == _RESET and value and value != before:
            self._gate.reset()
        # 0 is a PLC that is idle or has restarted, unless its counter has just wrapped.
        if offset == _PART and value != before and (value or before == _LARGEST):
            self._gate.trigger(value)

    def read(self) -> list[int]:
        gate = self._gate
        gate.expire()
        slots, latest, latest_s = [0] * _SLOTS, [0, 0], 0.0
        for part in gate.parts:
            if isinstance(part.number, int) and 0 <= part.number <= _LARGEST:
                # The slot's place gives the number's low bits, which leaves room for the code.
                # One register then says both whose verdict it is and what, and cannot be torn.
                slot = part.number % _SLOTS
                slots[slot] = part.number - slot + (part.reason or 0)
                if part.reason and part.decided_s >= latest_s:
                    latest, latest_s = [part.number, part.reason], part.decided_s
        rejects = min(gate.rejects_in_a_row, _LARGEST)
        head = [*self._written, self._pulse.beat, self._pulse.session]
        head += [gate.ready, gate.stop, rejects, *latest]
        return [*map(int, head), *[0] * (REGISTERS_A_GATE - _SLOTS - len(head)), *slots]


async def serve_registers(listen: str, gates: Sequence[Gate], pulse: Pulse) -> ModbusTcpServer:
    blocks = {gate.settings.first_register: Registers(gate, pulse) for gate in gates}

    async def on_request(  # noqa: PLR0913, PLR0917  pymodbus's signature
        function: int,
        start: int,
        address: int,
        count: int,
        memory: list[int],
        values: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        if function not in _READ_AND_WRITE_REGISTERS:
            return ExcCodes.ILLEGAL_FUNCTION
        for first, block in blocks.items():
            if first < address + count and address < first + REGISTERS_A_GATE:
                for offset, value in enumerate(values or (), address - first):
                    block.write(offset, value)
                memory[first - start : first - start + REGISTERS_A_GATE] = block.read()
        return None

    layout = [
        SimData(first + offset, count, datatype=DataType.REGISTERS, readonly=offset > _RESET)
        for first in sorted(blocks)
        for offset, count in ((0, _RESET + 1), (_RESET + 1, REGISTERS_A_GATE - _RESET - 1))
    ]
    (address,) = addresses(listen)
    any_unit = SimDevice(0, layout, action=on_request)
    server = ModbusTcpServer(any_unit, address=address, max_silence=MAX_SILENCE_S)
    try:
        await server.serve_forever(background=True)
    except RuntimeError:
        raise LinewatchError(f"Cannot listen on {listen}. Choose another modbus.listen.") from None
    return server
