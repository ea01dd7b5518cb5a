"""Times one multiprocessor, from what each of its warps ran.

A warp issues in order, once the scoreboard has its registers. It then takes the first free cycle of its pipe and its
scheduler, so of the warps that are ready, the one that has been so longest goes first.
"""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from heddle.hardware.nvidia.caches import Caches, lines_in
from heddle.hardware.nvidia.machine import SCHEDULERS, Machine
from heddle.hardware.nvidia.memory import LINE_BYTES
from heddle.hardware.nvidia.operations.table import access_bytes
from heddle.hardware.nvidia.operations.warps import mma_form
from heddle.hardware.nvidia.program import Instruction, Program
from heddle.hardware.nvidia.threads import Trace
from heddle.hardware.report import Slice, Tally

PRIVATE_UNITS = ("issue", "integer", "multiplier", "floating", "transcendental", "tensor", "uniform")
"""Each scheduler has one. The others are the whole multiprocessor's."""
_LOAD_STORE = "load and store"
_REASONS = {"global": "global memory", "shared": "shared memory", "constant": "constants", "tensor": "tensor core"}
_QUEUE_CYCLES = 32
"""A warp goes on while so much work still lies before its own access."""


class _Step(NamedTuple):
    instruction: Instruction
    pipe: str
    latency: float
    interval: float
    needs: tuple[str, ...]
    writes: tuple[str, ...]
    reason: str
    """For the stall of one that waits for it."""


class _Block:
    def __init__(self, place: int, warps: int) -> None:
        self.place, self.running, self.waiting, self.time = place, warps, list[_Warp](), 0.0


class _Warp:
    def __init__(self, place: int, block: _Block, trace: Trace, time: float) -> None:
        self.place, self.track, self.block, self.trace, self.next = place, f"warp {place}", block, trace, 0
        self.time = self.accesses_done = time
        self.scoreboard: dict[str, tuple[float, str]] = {}


def _step(machine: Machine, instruction: Instruction) -> _Step:
    pipe = instruction.operation.pipe
    like = "integer" if pipe in ("uniform", "issue") else pipe
    latency, interval = machine.latencies.get(like, 0), machine.intervals.get(like, 0)
    if pipe == "tensor":  # The probe has the deepest form, with four registers of A.
        latency -= interval * (saved := 1 - mma_form(instruction.modifiers).a.registers / 4)
        interval *= 1 - saved
    elif pipe == "multiplier" and {"WIDE", "HI"} & set(instruction.modifiers):
        interval *= 2
    elif pipe == "global":
        interval = machine.intervals["l1_line"]
    needs = tuple(dict.fromkeys(instruction.reads + instruction.writes))
    return _Step(instruction, pipe, latency, interval, needs, instruction.writes, _REASONS.get(pipe, "dependency"))


class Multiprocessor:
    def __init__(self, machine: Machine, program: Program, caches: Caches, tally: Tally) -> None:
        self.machine, self.caches, self.tally = machine, caches, tally
        self.steps = [_step(machine, instruction) for instruction in program.instructions]
        self.free: defaultdict[str, float] = defaultdict(float)
        self.issued = [bytearray() for _ in range(SCHEDULERS)]
        self.tracks = [{unit: f"{unit} {n}" for unit in PRIVATE_UNITS} for n in range(SCHEDULERS)]
        self.ready: list[tuple[float, int, _Warp]] = []
        self.end = 0.0

    def run(self, blocks: Iterator[list[Trace]], resident: int) -> float:
        """Gives the time at which the last warp exits."""
        for place in range(resident):
            self._start(next(blocks, []), place, 0)
        while self.ready:
            time, _, warp = heapq.heappop(self.ready)
            step = self._issue(warp, time)
            block = warp.block
            if warp.next == len(warp.trace):
                block.running, block.time = block.running - 1, max(block.time, warp.time, warp.accesses_done)
                self.end = max(self.end, block.time)
                if not block.running:
                    self._start(next(blocks, []), block.place, block.time + self.machine.latencies["block"])
            elif step.pipe == "barrier":
                block.waiting.append(warp)
            else:
                self._await_operands(warp)
            if block.waiting and len(block.waiting) == block.running:
                self._release(block)
        self.tally.busy["issue"] = self.tally.counts["instructions"]
        return self.end

    def _start(self, traces: list[Trace], place: int, time: float) -> None:
        if traces:
            time, block = max(time, self.free["block"]), _Block(place, len(traces))
            self.free["block"] = time + self.machine.intervals["block"]
            self.tally.counts["instructions"] += sum(map(len, traces))
            for number, trace in enumerate(traces):
                self._await_operands(_Warp(place * len(traces) + number, block, trace, time))

    def _release(self, block: _Block) -> None:
        time = max(block.time, *(warp.accesses_done for warp in block.waiting))
        for warp in block.waiting:
            self._stall(warp, "barrier", time, self.steps[warp.trace[warp.next - 1][0]])
            self._await_operands(warp)
        block.waiting = []

    def _stall(self, warp: _Warp, reason: str, until: float, step: _Step) -> None:
        if until > warp.time:
            self.tally.stall(warp.track, reason, warp.time, until, step.instruction.line)
            warp.time = until

    def _await_operands(self, warp: _Warp) -> None:
        step, scoreboard = self.steps[warp.trace[warp.next][0]], warp.scoreboard
        latest = warp.time, ""
        for name in step.needs:
            if name in scoreboard and scoreboard[name] > latest:
                latest = scoreboard[name]
        if latest[1]:
            self._stall(warp, latest[1], latest[0], step)
        heapq.heappush(self.ready, (warp.time, warp.place, warp))

    def _issue(self, warp: _Warp, time: float) -> _Step:
        number, traffic = warp.trace[warp.next]
        step, scheduler = self.steps[number], warp.place % SCHEDULERS
        pipe, line, track = step.pipe, step.instruction.line, self.tracks[scheduler].get(step.pipe)
        if track and self.free[track] > time:
            self._stall(warp, f"{pipe} pipe busy", self.free[track], step)
        elif pipe in ("global", "shared", "shuffle"):
            self._stall(warp, "memory queue full", self.free[_LOAD_STORE] - _QUEUE_CYCLES, step)
        if (cycle := self._take_cycle(self.issued[scheduler], int(warp.time))) > warp.time:
            self._stall(warp, "not selected", cycle, step)
        time, warp.next = warp.time, warp.next + 1
        warp.time += 1
        if self.tally.is_recording:
            self.tally.record(Slice(warp.track, step.instruction.name, time, 1, line))

        if pipe == "branch":
            is_taken = warp.next < len(warp.trace) and warp.trace[warp.next][0] != number + 1
            self._stall(warp, "branch", time + step.latency / (1 if is_taken else 2), step)
        elif pipe != "issue":
            if track:
                self.free[track], done = time + step.interval, time + step.latency
                self.tally.use(pipe, track, step.instruction.opcode, time, step.interval, line)
            else:
                done = self._queue(warp, step, traffic, time)
            entry = done, step.reason
            for name in step.writes:
                warp.scoreboard[name] = entry
        return step

    @staticmethod
    def _take_cycle(issued: bytearray, earliest: int) -> int:
        if (cycle := issued.find(0, earliest)) < 0:
            cycle = max(earliest, len(issued))
            issued.extend(bytes(2 * cycle + 1 - len(issued)))
        issued[cycle] = 1
        return cycle

    def _queue(self, warp: _Warp, step: _Step, traffic: Any, time: float) -> float:
        """For the units that all schedulers share. Gives the time of the result."""
        pipe, instruction, passes, latency = step.pipe, step.instruction, 1, step.latency
        if pipe == "shared":
            passes = traffic.wavefronts
            latency += max(passes - 1, 0) * self.machine.latencies["conflict"]
            self.tally.counts["wavefronts"] += passes
            self.tally.counts["conflicts"] += passes - traffic.phases
        elif pipe == "global":
            passes = traffic and max(
                lines_in(traffic), math.ceil(32 * access_bytes(instruction.modifiers) / LINE_BYTES)
            )
        if not passes:
            return time
        unit = pipe if pipe in ("constant", "barrier") else _LOAD_STORE
        start = max(time, self.free[unit])
        self.free[unit] = end = start + passes * step.interval
        self.tally.use(unit, unit, instruction.opcode, start, end - start, instruction.line)
        if pipe == "barrier":
            warp.accesses_done = max(warp.accesses_done, start + latency)
        elif pipe == "global" and step.instruction.results:
            return self.caches.load(traffic, end - step.interval, instruction)
        elif pipe == "global":  # As many stores may be on their way as loads would be.
            taken = self.caches.store(traffic, end, instruction)
            self._stall(warp, "memory queue full", taken - self.machine.latencies["l2"], step)
        elif unit == _LOAD_STORE:
            warp.accesses_done = end
        return start + latency
