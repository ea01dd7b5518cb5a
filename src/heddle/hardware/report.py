"""What a simulation found: the figures, and a timeline in the Trace Event format, which Perfetto opens."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from numpy.typing import NDArray

from heddle.hardware.source import Line

FORMAT_VERSION = 1
MOST_SLICES = 200_000
_WORST_LINES = 5


class Slice(NamedTuple):
    track: str
    name: str
    start: float
    cycles: float
    line: Line
    is_stall: bool = False


class Tally:
    """Kept by a timing model as it goes. Slices of one track must not overlap."""

    def __init__(self, has_timeline: bool) -> None:
        self.busy: defaultdict[str, float] = defaultdict(float)
        self.stalls: defaultdict[tuple[str, Line], float] = defaultdict(float)
        self.counts: defaultdict[str, float] = defaultdict(int)
        self.slices: list[Slice] = []
        self.is_recording = has_timeline

    def use(self, unit: str, track: str, name: str, start: float, cycles: float, line: Line) -> None:
        self.busy[unit] += cycles
        if self.is_recording:
            self.record(Slice(track, name, start, cycles, line))

    def stall(self, track: str, reason: str, start: float, end: float, line: Line) -> None:
        self.stalls[reason, line] += end - start
        if self.is_recording:
            self.record(Slice(track, reason, start, end - start, line, True))

    def record(self, slice: Slice) -> None:
        self.slices.append(slice)
        self.is_recording = len(self.slices) < MOST_SLICES

    def report(
        self, kernel: str, processor: str, cycles: float, copies: dict[str, int], arrays: dict[int, NDArray[Any]]
    ) -> Report:
        """`copies` counts the units of which there are several."""
        counts, by_reason, by_line = self.counts, Counter[str](), Counter[Line]()
        for (reason, line), stalled in self.stalls.items():
            by_reason[reason] += round(stalled)
            by_line[line] += round(stalled)
        return Report(
            kernel=kernel,
            processor=processor,
            cycles=round(cycles),
            instructions=int(counts["instructions"]),
            all_instructions=int(counts["all instructions"]),
            utilisation={unit: min(busy / cycles / copies.get(unit, 1), 1) for unit, busy in self.busy.items()},
            hit_rates={cache: counts[f"{cache} hits"] / counts[cache] for cache in ("L1", "L2") if counts[cache]},
            wavefronts=int(counts["wavefronts"]),
            conflicts=int(counts["conflicts"]),
            stalls=dict(by_reason.most_common()),
            worst_lines=by_line.most_common(_WORST_LINES),
            slices=self.slices,
            arrays=arrays,
        )


@dataclass(frozen=True)
class Report:
    kernel: str
    processor: str
    cycles: int
    instructions: int
    """Of warps or waves, on the processor that is timed. The other figures are that one's too."""
    all_instructions: int
    """Of the whole grid."""
    utilisation: dict[str, float]
    hit_rates: dict[str, float]
    wavefronts: int
    """Of shared memory."""
    conflicts: int
    """Those of the wavefronts that a layout without conflicts would save."""
    stalls: dict[str, int]
    """Cycles, summed over warps."""
    worst_lines: list[tuple[Line, int]]
    slices: Sequence[Slice]
    arrays: dict[int, NDArray[Any]]
    """After the launch, by their places among the arguments."""

    def figures(self) -> dict[str, Any]:
        names = [each.name for each in fields(self) if each.name not in ("worst_lines", "slices", "arrays")]
        lines = [{"line": line.number, "text": line.text, "cycles": cycles} for line, cycles in self.worst_lines]
        return {"version": FORMAT_VERSION, **{name: getattr(self, name) for name in names}, "worst_lines": lines}

    def timeline(self) -> dict[str, Any]:
        """A microsecond stands for a cycle."""
        tracks = {track: number for number, track in enumerate(dict.fromkeys(each.track for each in self.slices), 1)}
        events: list[dict[str, Any]] = [
            {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": f"{self.kernel} on {self.processor}"}},
            *({"ph": "M", "pid": 1, "tid": n, "name": "thread_name", "args": {"name": t}} for t, n in tracks.items()),
        ]
        for track, name, start, cycles, line, is_stall in self.slices:
            # Eighths are exact in binary and in nanoseconds, so rounding makes no slices overlap.
            first, last = round(8 * start) / 8, round(8 * (start + cycles)) / 8
            where = {"pid": 1, "tid": tracks[track], "ts": first, "dur": last - first}
            details = {"cat": "stall" if is_stall else "work", "args": {"line": line.number, "text": line.text}}
            events += [{"ph": "X", "name": name, **where, **details}] * (last > first)
        return {"traceEvents": events}
