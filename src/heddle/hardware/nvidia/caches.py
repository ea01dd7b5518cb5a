"""Times the way from a multiprocessor through L1 and L2 to DRAM. Each stage serves its requests in order."""

from __future__ import annotations

from collections import OrderedDict

from heddle.hardware.nvidia.machine import Machine
from heddle.hardware.nvidia.memory import SECTORS_A_FILL, SECTORS_A_LINE, SecondLevel
from heddle.hardware.nvidia.program import Instruction
from heddle.hardware.report import Tally


class Caches:
    def __init__(self, machine: Machine, second_level: SecondLevel, l1_sectors: int, tally: Tally) -> None:
        self.latencies, self.owed, self.l1_sectors, self.tally = machine.latencies, second_level.owed, l1_sectors, tally
        share = second_level.sharers / machine.multiprocessors
        self.costs = {
            name: max(share * cycles, machine.intervals.get(name, 0))
            for name, cycles in machine.shared_intervals.items()
        }
        self.free = {"L2 loads": 0.0, "L2 stores": 0.0, "DRAM": 0.0}
        self.held: OrderedDict[int, float] = OrderedDict()
        """When each of L1's sectors arrives. The one that was used longest ago is first."""

    def load(self, sectors: list[int], time: float, instruction: Instruction) -> float:
        """Gives the time at which all have arrived."""
        held, counts, done, missing = self.held, self.tally.counts, time + self.latencies["l1"], []
        for sector in sectors:
            if sector in held:
                held.move_to_end(sector)
                done = max(done, held[sector])
            else:
                missing.append(sector)
        counts["L1"] += len(sectors)
        counts["L1 hits"] += len(sectors) - len(missing)
        if missing:
            sent = self._through_l2("load", missing, time, instruction)
            fills, fetched = self._through_dram(missing, sent, instruction)
            counts["L2"] += len(missing)
            # A sector that several multiprocessors fetch is a miss for just one of them.
            counts["L2 hits"] += len(missing) - sum(min(fills.get(each // SECTORS_A_FILL, 0), 1) for each in missing)
            arrival = fetched + self.latencies["dram" if fills else "l2"]
            held.update(dict.fromkeys(missing, arrival))
            while len(held) > self.l1_sectors:
                held.popitem(last=False)
            done = max(done, arrival)
        return done

    def store(self, sectors: list[int], time: float, instruction: Instruction) -> float:
        """Gives the time at which L2 has taken them."""
        return self._through_dram(sectors, self._through_l2("store", sectors, time, instruction), instruction)[1]

    def _through_l2(self, verb: str, sectors: list[int], time: float, instruction: Instruction) -> float:
        cycles = max(len(sectors) * self.costs[f"{verb}_sector"], lines_in(sectors) * self.costs[f"{verb}_line"])
        return self._serve(f"L2 {verb}s", cycles, time, instruction)

    def _through_dram(
        self, sectors: list[int], time: float, instruction: Instruction
    ) -> tuple[dict[int, float], float]:
        owed = self.owed
        if not (fills := {fill: owed.pop(fill) for sector in sectors if (fill := sector // SECTORS_A_FILL) in owed}):
            return fills, time
        cycles = sum(fills.values()) * SECTORS_A_FILL * self.costs["dram_sector"]
        return fills, self._serve("DRAM", cycles, time, instruction)

    def _serve(self, unit: str, cycles: float, time: float, instruction: Instruction) -> float:
        start = max(time, self.free[unit])
        self.free[unit] = start + cycles
        self.tally.use(unit, unit, instruction.opcode, start, cycles, instruction.line)
        return start + cycles


def lines_in(sectors: list[int]) -> int:
    return len({sector // SECTORS_A_LINE for sector in sectors})
