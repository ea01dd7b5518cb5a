"""Runs and times work-groups. The earliest wave goes next, and a compute unit has one group at a time."""

from __future__ import annotations

import heapq
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from heddle.hardware.amd import processors
from heddle.hardware.amd.lds import Lds
from heddle.hardware.amd.processors import LANES, PASS_CYCLES, SIMDS
from heddle.hardware.amd.program import Instruction, Operand, Program
from heddle.hardware.amd.wave import Request, Wave
from heddle.hardware.launch import DEFAULT_LIMIT, Argument, Launch, Words, coordinates, never_ends, side_by_side
from heddle.hardware.report import Report, Slice, Tally
from heddle.hardware.source import SimulationError
from heddle.layout.banks import WORD

_USER_REGISTERS = {"private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2}
_HIDDEN_BYTES = 256
_NO_LANES = np.zeros(LANES, np.int64)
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
    """Every work-group runs, and those of the first compute unit are timed."""
    launch = Launch(grid, block, [*arguments, *_segments(program, Launch(grid, block, arguments))])
    tally, cycles = Tally(timeline), 0.0
    with np.errstate(all="ignore"):
        for number in range(launch.blocks):
            is_timed = number % program.processor.compute_units == 0
            group = WorkGroup(program, launch, tally if is_timed else Tally(False))
            end, instructions = group.run(number, len(arguments), cycles, limit)
            tally.counts["all instructions"] += instructions
            tally.counts["instructions"] += instructions * is_timed
            cycles = end if is_timed else cycles
    arrays = {n: array for n, array in launch.results().items() if n < len(arguments)}
    return tally.report(program.name, program.processor.name, cycles, {"vector": SIMDS, "matrix": SIMDS}, arrays)


def _segments(program: Program, launch: Launch) -> list[Any]:
    """The arguments, with those that a driver adds, and HSA's dispatch packet."""
    given, wanted = launch.parameters, program.descriptor.get("kernarg_size", 0)
    if (start := len(given) + -len(given) % 8) + _HIDDEN_BYTES == wanted:
        given = given.ljust(start, b"\0") + struct.pack("<3I3H46xH", *launch.grid, *launch.block, 3).ljust(
            _HIDDEN_BYTES, b"\0"
        )
    if len(given) < wanted:
        own = wanted - _HIDDEN_BYTES if wanted >= _HIDDEN_BYTES else wanted
        raise SimulationError(f"{program.name} takes {own} bytes of arguments, and was given {len(given)}")
    packet = struct.pack("<4x3H2x3I40x", *launch.block, *np.multiply(launch.grid, launch.block))
    # A compiler may load several arguments at once, past the last.
    return [np.frombuffer(each + bytes(-len(each) % 64), np.uint8) for each in (given, packet)]


class WorkGroup:
    def __init__(self, program: Program, launch: Launch, tally: Tally) -> None:
        self.program, self.processor, self.launch, self.tally = program, program.processor, launch, tally
        self.lds, self.cached = Lds(program.lds_bytes, program.smallest_lds_access), dict[int, float]()
        self.free: defaultdict[str, float] = defaultdict(float)

    def run(self, number: int, arguments: int, start: float, limit: int) -> tuple[float, int]:
        """Gives the time at which it ends, and its instructions."""
        waves = [self._new_wave(n, number, arguments, start) for n in range(-(-self.launch.threads // LANES))]
        ready, waiting = [(start, n) for n in range(len(waves))], list[Wave]()
        instructions = self.program.instructions
        while ready:
            wave = waves[heapq.heappop(ready)[1]]
            instruction = instructions[wave.next] if wave.next < len(instructions) else instructions[-1]
            try:
                if wave.next == len(instructions):
                    raise SimulationError("the program runs past its end; it needs an s_endpgm")
                if wave.steps == limit:
                    raise never_ends(limit)
                self._step(wave, instruction)
            except SimulationError as error:
                raise SimulationError(error.message, instruction.line) from None
            if instruction.opcode == "s_barrier":
                waiting.append(wave)
            elif instruction.opcode != "s_endpgm":
                heapq.heappush(ready, (wave.time, wave.number))
            if waiting and not ready:
                ready, waiting = self._pass_barrier(waiting), []
        return max(wave.time for wave in waves), sum(wave.steps for wave in waves)

    def _new_wave(self, number: int, group: int, arguments: int, start: float) -> Wave:
        wave, descriptor, scalars = Wave(number, start, self.processor), self.program.descriptor, list[int]()
        pointers = {"kernarg_segment_ptr": [0, arguments + 1], "dispatch_ptr": [0, arguments + 2]}
        for name, count in _USER_REGISTERS.items():
            if descriptor.get(f"user_sgpr_{name}"):
                scalars += pointers.get(name, [0] * count)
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
        unfinished = [each for wave in waves for each in wave.requests["lgkmcnt"] if each.lds_cells is not None]
        reading, writing = (
            [each.lds_cells for each in unfinished if bool(each.instruction.results) is side] for side in (True, False)
        )
        self.lds.pass_barrier(reading, writing)
        return sorted((last, wave.number) for wave in waves)

    def _stall(self, wave: Wave, reason: str, until: float, instruction: Instruction) -> None:
        if until > wave.time:
            self.tally.stall(wave.track, reason, wave.time, until, instruction.line)
            wave.time = until

    def _occupy(self, wave: Wave, instruction: Instruction, cycles: float) -> float:
        """Gives the time at which its unit is done. Memory has a queue, and the other units hold the wave back."""
        unit = instruction.operation.unit
        track = wave.own_units.get(unit, unit)
        if (start := self.free[track]) <= wave.time:
            start = wave.time
        elif unit not in _WAITS:
            self._stall(wave, f"{unit} unit busy", start, instruction)
        self.tally.use(unit, track, instruction.opcode, start, cycles, instruction.line)
        self.free[track] = start + cycles
        return start + cycles

    def _step(self, wave: Wave, instruction: Instruction) -> None:
        wave.check_waits(instruction)
        unit, compute, states = instruction.operation.unit, instruction.operation.compute, 1
        wave.next, wave.steps = wave.next + 1, wave.steps + 1
        if unit == "control":
            states = self._control(wave, instruction)
        elif compute is None:
            self._access(wave, instruction)
        elif unit == "branch":
            if compute(*(wave.read(each, False) for each in instruction.sources[1:])):
                wave.next = instruction.sources[0].number
        else:
            values = compute(
                *[wave.read(each, unit != "scalar") for each in instruction.sources], **instruction.options
            )
            if instruction.opcode == "v_readfirstlane_b32":
                values = np.broadcast_to(values, LANES)[wave.active.argmax()]
            if type(values) is tuple:
                for n, result in enumerate(instruction.results):
                    wave.write(result, values[n])
            elif unit == "matrix":  # which ignores exec
                wave.write_words(instruction.results[0], values)
            else:
                wave.write(instruction.results[0], values)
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
            addresses = address + (_NO_LANES + (rest.pop() + instruction.options.get("offset", 0)))
            offsets = self.launch.offsets(addresses[wave.active], size, 1)
            self._move(wave, instruction, self.launch.memory, [offsets[:, None] + np.arange(size)], rest)
            wave.issue("vmcnt", Request(instruction, self._through_cache(wave, instruction, offsets)))
        elif instruction.opcode == "ds_bpermute_b32":
            lanes = (_NO_LANES + address + instruction.options.get("offset", 0)) // WORD % LANES
            wave.write(instruction.results[0], (rest[0] * wave.active)[lanes])
            wave.issue("lgkmcnt", Request(instruction, self._occupy(wave, instruction, 2) + processors.LDS_LATENCY))
        else:
            self._access_lds(wave, instruction, _NO_LANES + address, rest)

    def _access_lds(self, wave: Wave, instruction: Instruction, base: Words, stored: list[Any]) -> None:
        places, cells, wavefronts, conflicts = self.lds.reach(instruction, base, wave.active)
        self.tally.counts["conflicts"] += conflicts
        self.tally.counts["wavefronts"] += wavefronts
        self.lds.note(wave.number, instruction, cells)
        self._move(wave, instruction, self.lds.memory, places, stored)
        done = self._occupy(wave, instruction, wavefronts) + processors.LDS_LATENCY
        wave.issue("lgkmcnt", Request(instruction, done, cells))

    def _move(self, wave: Wave, instruction: Instruction, memory: Any, places: list[Words], stored: list[Any]) -> None:
        """Each of `places` has the bytes of every active lane."""
        for part, words in zip(places, stored, strict=False):
            memory[part] = side_by_side(words, (LANES,))[wave.active].view(np.uint8)[:, : part.shape[1]]
        for result in instruction.results:
            kind = "i" if instruction.opcode.endswith(("sbyte", "sshort")) else "u"
            found = memory.take(np.hstack(places) if places[1:] else places[0])
            found = found.view(f"{kind}{min(instruction.operation.size, WORD)}").T
            if wave.is_whole and kind == "u":
                wave.write_words(result, found.astype(np.int64, order="C"))
            else:
                loaded = np.zeros((result.words, LANES), np.int64)
                loaded[:, wave.active] = found
                wave.write(result, loaded)

    def _through_cache(self, wave: Wave, instruction: Instruction, offsets: Words) -> float:
        lines = set((offsets // self.processor.line_bytes).tolist())
        cycles = max(len(lines), len(offsets) * instruction.operation.size // processors.L1_BYTES_A_CYCLE)
        sent = self._occupy(wave, instruction, cycles)
        done = sent + processors.L1_LATENCY
        if not instruction.results:
            return done
        cached, room, hits = self.cached, self.processor.l1_bytes // self.processor.line_bytes, 0
        for line in lines:
            hits += line in cached
            arrives = cached[line] = cached.pop(line, sent + processors.MISS_LATENCY)
            if arrives > done:
                done = arrives
            if len(cached) > room:
                del cached[next(iter(cached))]
        self.tally.counts["L1"] += len(lines)
        self.tally.counts["L1 hits"] += hits
        return done
