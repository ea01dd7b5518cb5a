"""Runs a cubin's kernels through CuPy, and reads their stopwatches."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import Any

import cupy
import numpy as np

ROUNDS = 7
LARGEST_BYTES = 320 << 20


class Card:
    def __init__(self, cubin: Path) -> None:
        self.module = cupy.RawModule(path=str(cubin))
        self.properties = cupy.cuda.runtime.getDeviceProperties(0)
        self.out = cupy.zeros(LARGEST_BYTES // 4, np.float32)
        self._other_data = cupy.zeros(4 * self.properties["l2CacheSize"] // 4, np.float32)

    def cycles(self, kernel: str, blocks: int, threads: int, a: Any, b: Any, n: int, is_cold: bool = False) -> float:
        """From a multiprocessor's first start to its last stop, on the one that took longest."""
        laps, function = cupy.zeros((blocks * threads // 32, 4), np.uint32), self.module.get_function(kernel)
        arguments = cupy.asarray(a), cupy.asarray(b), self.out, np.int32(n), laps, np.complex128(0)
        found = []
        for _ in range(ROUNDS):
            if is_cold:
                self._other_data.sum()
            function((blocks,), (threads,), arguments)
            table = laps.get()
            own = (table[table[:, 0] == place, 1:3] for place in np.unique(table[:, 0]))
            found.append(max(int(np.ptp((times - times[0, 0]).view(np.int32))) for times in own))
        return statistics.median(found)
