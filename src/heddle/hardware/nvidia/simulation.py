"""Runs a launch: every block for its values, and those of one multiprocessor for the time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from heddle.hardware.launch import DEFAULT_LIMIT, Argument, Launch
from heddle.hardware.nvidia import machine as card
from heddle.hardware.nvidia.caches import Caches
from heddle.hardware.nvidia.machine import Machine
from heddle.hardware.nvidia.memory import SECTOR_BYTES, Memories, SecondLevel
from heddle.hardware.nvidia.program import Program
from heddle.hardware.nvidia.threads import Threads, Trace
from heddle.hardware.nvidia.timing import PRIVATE_UNITS, Multiprocessor
from heddle.hardware.report import Report, Tally
from heddle.hardware.source import SimulationError

_REGISTER_UNIT, _THREADS_WORTH_A_TRIAL = 8, 8192


def simulate(
    program: Program,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    arguments: Sequence[Argument] = (),
    *,
    machine: Machine | None = None,
    warm: bool = False,
    dynamic_shared: int = 0,
    timeline: bool = False,
    limit: int = DEFAULT_LIMIT,
) -> Report:
    """Blocks are dealt in turn, so the first multiprocessor has the most. With `warm`, the arrays start in L2."""
    machine, launch, tally = machine or Machine.read(), Launch(grid, block, arguments), Tally(timeline)
    program = replace(program, shared_bytes=program.shared_bytes + dynamic_shared)
    resident, second_level = resident_blocks(program, launch.threads), SecondLevel(machine, launch, warm)
    l1_sectors = (card.L1_AND_SHARED_BYTES - resident * program.shared_bytes) // SECTOR_BYTES

    def traces() -> Iterator[list[Trace]]:
        for start in range(0, launch.blocks, resident * machine.multiprocessors):
            wave = range(start, min(start + resident * machine.multiprocessors, launch.blocks))
            timed = wave[:: machine.multiprocessors]
            memories = Memories(launch, second_level, len(wave), program.shared_bytes)
            threads = Threads(program, launch, memories, sorted(wave, key=lambda n: n not in timed), len(timed))
            tally.counts["all instructions"] += threads.run(limit)
            warps = len(threads.traces) // len(timed)
            yield from (threads.traces[first : first + warps] for first in range(0, len(threads.traces), warps))

    multiprocessor = Multiprocessor(machine, program, Caches(machine, second_level, l1_sectors, tally), tally)
    with np.errstate(all="ignore"):
        if launch.blocks * launch.threads > _THREADS_WORTH_A_TRIAL:
            _try_one_block(program, launch, machine, limit)
        cycles = multiprocessor.run(traces(), resident)
    copies = dict.fromkeys(PRIVATE_UNITS, card.SCHEDULERS)
    return tally.report(program.name, machine.name, cycles, copies, launch.results())


def _try_one_block(program: Program, launch: Launch, machine: Machine, limit: int) -> None:
    """A whole card would take minutes to reach the limit."""
    trial = copy(launch)
    trial.memory = launch.memory.copy()
    memories = Memories(trial, SecondLevel(machine, trial, False), 1, program.shared_bytes)
    Threads(program, trial, memories, [0], 1).run(limit)


def resident_blocks(program: Program, threads: int) -> int:
    warps, registers = -(-threads // 32), program.registers + -program.registers % _REGISTER_UNIT
    fitting_warps = card.REGISTERS // card.SCHEDULERS // (32 * registers) * card.SCHEDULERS
    if warps > fitting_warps:
        raise SimulationError(f"a block of {threads} threads with {registers} registers each does not fit")
    if program.shared_bytes > card.SHARED_BYTES:
        raise SimulationError(
            f"a block asks for {program.shared_bytes} shared bytes, and there are {card.SHARED_BYTES}"
        )
    by_memory = card.SHARED_BYTES // max(program.shared_bytes, 1)
    return min(card.MOST_BLOCKS, min(card.MOST_WARPS, fitting_warps) // warps, by_memory)
