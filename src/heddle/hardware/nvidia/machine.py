"""A card, as the timing model sees it. `python -m benchmarks simulator` measures one, and writes it as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from heddle.hardware.source import SimulationError
from heddle.whole_files import read_text

FORMAT_VERSION = 1
SCHEDULERS, MOST_WARPS, MOST_BLOCKS = 4, 64, 32
REGISTERS, L1_AND_SHARED_BYTES, SHARED_BYTES = 64 << 10, 256 << 10, 228 << 10
SHIPPED = Path(__file__).with_name("h200.json")
_TABLES = {
    "latencies": "integer multiplier floating transcendental tensor shuffle shared constant barrier branch conflict"
    " l1 l2 dram block",
    "intervals": "integer multiplier floating transcendental tensor shuffle shared constant barrier block"
    " l1_line load_sector store_sector store_line",
    "shared_intervals": "load_sector load_line store_sector store_line dram_sector",
}
_LARGEST_FIGURE = 100_000


@dataclass(frozen=True)
class Machine:
    """All times are in cycles."""

    name: str
    multiprocessors: int
    l2_bytes: int
    latencies: dict[str, float]
    """Until a result can be used. A `conflict` adds its own, and a `block`'s is until the next can take its place."""
    intervals: dict[str, float]
    """Between two instructions, blocks, lines or sectors, on a multiprocessor that has the card to itself."""
    shared_intervals: dict[str, float]
    """The same in L2 and DRAM, when all multiprocessors are at work."""

    @classmethod
    def read(cls, path: Path = SHIPPED) -> Machine:
        try:
            given = json.loads(read_text(path))
        except (ValueError, RecursionError):
            raise SimulationError(f"'{path}' is not JSON") from None
        if not isinstance(given, dict) or given.get("version") != FORMAT_VERSION:
            raise SimulationError(f"'{path}' does not describe a card in version {FORMAT_VERSION} of the format")
        if wrong := next((each.name for each in fields(cls) if not _is_sound(each.name, given.get(each.name))), None):
            keys = f", which needs just a positive number for each of: {_TABLES[wrong]}" if wrong in _TABLES else ""
            raise SimulationError(f"'{path}' has no proper '{wrong}'{keys}")
        return cls(**{each.name: given[each.name] for each in fields(cls)})

    def as_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n"


def _is_sound(name: str, value: Any) -> bool:
    if name in _TABLES:
        figures = value.values() if isinstance(value, dict) and set(value) == set(_TABLES[name].split()) else [None]
        return all(isinstance(each, int | float) and 0 < each <= _LARGEST_FIGURE for each in figures)
    return isinstance(value, str) if name == "name" else isinstance(value, int) and 0 < value < 1 << 40
