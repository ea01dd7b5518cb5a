"""Runs and times work-groups. The earliest wave goes next, and a compute unit has one group at a time."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from heddle.hardware.amd import processors
from heddle.hardware.amd.lds import Lds, bank_conflicts
from heddle.hardware.amd.processors import LANES, PASS_CYCLES, SIMDS
from heddle.hardware.amd.program import Instruction, Operand, Program
from heddle.hardware.amd.wave import Request, Wave
from heddle.hardware.launch import DEFAULT_LIMIT, ONES, Argument, Launch, Words, coordinates, never_ends
from heddle.hardware.report import Report, Slice, Tally
from heddle.hardware.source import SimulationError

_USER_REGISTERS = {"private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2}
_WAITS = {"global": "global memory", "LDS": "LDS", "constant": "scalar memory"}


def simulate(
    program: Program,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    arguments: Sequence[Argument] = (),
    *,
    timeline: bool = False,
    limit: int = DEFAULT_LIMIT,
) -> Report:
    """Every work-group runs, and those of the first compute unit are timed. `limit` is the instructions of one."""
    packed = np.frombuffer(Launch(1, 1, arguments).parameters, np.uint8)
    launch = Launch(grid, block, [*arguments, np.pad(packed, (0, -len(packed) % 64))])
    tally, cycles = Tally(timeline), 0.0
    with np.errstate(all="ignore"):
        for number in range(launch.blocks):
            is_timed = number % program.processor.compute_units == 0
            group = WorkGroup(program, launch, tally if is_timed else Tally(False))
            end = group.run(number, len(arguments) + 1 << 32, cycles, limit)
            cycles = end if is_timed else cycles
    arrays = {n: array for n, array in launch.results().items() if n < len(arguments)}
    return tally.report(program.name, program.processor.name, cycles, {"vector": SIMDS, "matrix": SIMDS}, arrays)


class WorkGroup:
    def __init__(self, program: Program, launch: Launch, tally: Tally) -> None:
        self.program, self.processor, self.launch, self.tally = program, program.processor, launch, tally
        self.lds, self.cached = Lds(program.lds_bytes), dict[int, float]()
        self.free: defaultdict[str, float] = defaultdict(float)

    def run(self, number: int, parameters: int, start: float, limit: int) -> float:
        """Gives the time at which it ends."""
        waves = [self._new_wave(n, number, parameters, start) for n in range(-(-self.launch.threads // LANES))]
        instructions, ready, waiting = self.program.instructions, [(start, n) for n in range(len(waves))], list[Wave]()
        for steps in range(limit + 1):
            if not ready:
                if not waiting:
                    self.tally.counts["instructions"] += steps
                    return max(wave.time for wave in waves)
                ready, waiting = self._pass_barrier(waiting), []
            wave = waves[heapq.heappop(ready)[1]]
            instruction = instructions[min(wave.next, len(instructions) - 1)]
            try:
                if wave.next == len(instructions):
                    raise SimulationError("the program runs past its end; it needs an s_endpgm")
                self._step(wave, instruction)
            except SimulationError as error:
                raise SimulationError(error.message, instruction.line) from None
            if instruction.opcode == "s_barrier":
                waiting.append(wave)
            elif instruction.opcode != "s_endpgm":
                heapq.heappush(ready, (wave.time, wave.number))
        raise SimulationError(never_ends(limit).message, instruction.line)

    def _new_wave(self, number: int, group: int, parameters: int, start: float) -> Wave:
        wave, descriptor, scalars = Wave(number, start), self.program.descriptor, list[int]()
        for name, count in _USER_REGISTERS.items():
            if descriptor.get(f"user_sgpr_{name}"):
                scalars += [0, parameters >> 32] if name == "kernarg_segment_ptr" else [0] * count
        scalars += [0] * (min(descriptor.get("user_sgpr_count", 0), 16) - len(scalars))
        for axis, place in zip("xyz", coordinates(group, self.launch.grid), strict=True):
            scalars += [place] * bool(descriptor.get(f"system_sgpr_workgroup_id_{axis}", axis == "x"))
        threads = LANES * number + np.arange(LANES)
        x, y, z = coordinates(threads, self.launch.block)
        wave.registers = {"v0": x | y << 10 | z << 20, **{f"s{n}": value for n, value in enumerate(scalars)}}
        wave.write(Operand("d", ("exec_lo", "exec_hi")), (1 << min(self.launch.threads - LANES * number, LANES)) - 1)
        return wave

    def _pass_barrier(self, waves: list[Wave]) -> list[tuple[float, int]]:
        last = max(wave.time for wave in waves)
        for wave in waves:
            self._stall(wave, "barrier", last, self.program.instructions[wave.next - 1])
        requests = (each for wave in waves for each in wave.requests["lgkmcnt"])
        self.lds.pass_barrier([each.lds_bytes for each in requests if each.lds_bytes is not None])
        return sorted((last, wave.number) for wave in waves)

    def _stall(self, wave: Wave, reason: str, until: float, instruction: Instruction) -> None:
        if until > wave.time:
            self.tally.stall(wave.track, reason, wave.time, until, instruction.line)
            wave.time = until

    def _occupy(self, wave: Wave, instruction: Instruction, cycles: float) -> float:
        """Gives the time at which its unit is done. Memory has a queue, and the other units hold the wave back."""
        unit = instruction.operation.unit
        track = f"{unit} {wave.number % SIMDS}" if unit in ("vector", "matrix") else unit
        start = max(wave.time, self.free[track])
        if unit not in _WAITS:
            self._stall(wave, f"{unit} unit busy", start, instruction)
        self.tally.use(unit, track, instruction.opcode, start, cycles, instruction.line)
        self.free[track] = start + cycles
        return start + cycles

    def _step(self, wave: Wave, instruction: Instruction) -> None:
        wave.check_waits(instruction)
        unit, compute, states = instruction.operation.unit, instruction.operation.compute, 1
        wave.next += 1
        if unit == "control":
            states = self._control(wave, instruction)
        elif compute is None:
            self._access(wave, instruction)
        elif unit == "branch":
            if compute(*(wave.read(each, False) for each in instruction.sources[1:])):
                wave.next = instruction.sources[0].number
        else:
            values = compute(
                *(wave.read(each, unit != "scalar") for each in instruction.sources), **instruction.options
            )
            for result, value in zip(
                instruction.results, values if isinstance(values, tuple) else (values,), strict=True
            ):
                wave.write(result, value)
        wave.states += states
        if unit in ("vector", "matrix"):
            passes = self.processor.passes * instruction.operation.size // 16
            self._occupy(wave, instruction, PASS_CYCLES * (passes or 1))
            wave.note_results(instruction, passes)
        if self.tally.is_recording:
            self.tally.record(Slice(wave.track, instruction.opcode, wave.time, PASS_CYCLES * states, instruction.line))
        wave.time += PASS_CYCLES * states

    def _control(self, wave: Wave, instruction: Instruction) -> int:
        """Gives the wait states that it stands for."""
        counts = dict.fromkeys(wave.requests, 0) if instruction.opcode == "s_endpgm" else instruction.options
        for counter in wave.requests.keys() & counts:
            for request in wave.wait(counter, counts[counter]):
                self._stall(wave, _WAITS[request.instruction.operation.unit], request.done, instruction)
        return instruction.sources[0].number % 16 + 1 if instruction.opcode == "s_nop" else 1

    def _access(self, wave: Wave, instruction: Instruction) -> None:
        unit, size = instruction.operation.unit, instruction.operation.size
        address, *rest = (wave.read(each) for each in instruction.sources)
        if unit == "constant":
            start = self.launch.offsets(np.array([address + rest[0]]), size, 4)[0]
            wave.write(instruction.results[0], self.launch.memory[start : start + size].view(np.uint32).tolist())
            wave.issue("lgkmcnt", Request(instruction, wave.time + processors.SCALAR_LATENCY))
        elif unit == "global":
            addresses = np.broadcast_to(address + rest.pop() + instruction.options.get("offset", 0), LANES)
            offsets = self.launch.offsets(addresses[wave.active], size, 1)
            self._move(wave, instruction, self.launch.memory, [offsets[:, None] + np.arange(size)], rest)
            wave.issue("vmcnt", Request(instruction, self._through_cache(wave, instruction, offsets)))
        else:
            self._access_lds(wave, instruction, np.broadcast_to(address, LANES), rest)

    def _access_lds(self, wave: Wave, instruction: Instruction, base: Words, stored: list[Any]) -> None:
        size, options = instruction.operation.size, instruction.options
        unit = 1 if "offset" in instruction.operation.options else size * (64 if "st64" in instruction.opcode else 1)
        parts = [base + unit * options.get(name, 0) & ONES for name in instruction.operation.options]
        places = [self.lds.bytes_of(part[wave.active], size) for part in parts]
        self.lds.note(wave.number, instruction, every := np.concatenate(places))
        self._move(wave, instruction, self.lds.memory, places, stored)
        costs = [bank_conflicts(not stored, size, part, wave.active) for part in parts]
        wavefronts, phases = sum(each.wavefronts for each in costs), sum(each.phases for each in costs)
        self.tally.counts.update(wavefronts=wavefronts, conflicts=wavefronts - phases)
        done = self._occupy(wave, instruction, wavefronts) + processors.LDS_LATENCY
        wave.issue("lgkmcnt", Request(instruction, done, every if stored else None))

    def _move(self, wave: Wave, instruction: Instruction, memory: Any, places: list[Words], stored: list[Any]) -> None:
        """Each of `places` has the bytes of every active lane."""
        for part, words in zip(places, stored, strict=False):
            lanes = np.stack([np.broadcast_to(word, LANES)[wave.active] for word in words], 1)
            memory[part] = lanes.astype(np.uint32).view(np.uint8)[:, : part.shape[1]]
        for result in instruction.results:
            loaded, found = np.zeros((LANES, 4 * result.words), np.uint8), memory[np.concatenate(places, axis=1)]
            loaded[wave.active, : found.shape[1]] = found
            wave.write(result, list(loaded.view(np.uint32).T.astype(np.int64)))

    def _through_cache(self, wave: Wave, instruction: Instruction, offsets: Words) -> float:
        lines = set((offsets // self.processor.line_bytes).tolist())
        cycles = max(len(lines), len(offsets) * instruction.operation.size // processors.L1_BYTES_A_CYCLE)
        sent = self._occupy(wave, instruction, cycles)
        done = sent + processors.L1_LATENCY
        for line in lines if instruction.results else ():
            self.tally.counts.update({"L1": 1, "L1 hits": line in self.cached})
            self.cached[line] = self.cached.pop(line, sent + processors.MISS_LATENCY)
            done = max(done, self.cached[line])
            if len(self.cached) * self.processor.line_bytes > self.processor.l1_bytes:
                del self.cached[next(iter(self.cached))]
        return done
