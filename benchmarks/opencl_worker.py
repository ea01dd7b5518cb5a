"""The OpenCL side of the protocol in `worker.py`, run as a script on the one runtime that it can see."""

from __future__ import annotations

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

KERNELS = Path(__file__).with_name("kernels")


def build_options(device: cl.Device) -> list[str]:
    """What nvcc does by default: whole blocks, contraction, exact division and roots, and no fast math."""
    options = ["-cl-std=CL3.0", "-cl-uniform-work-group-size", "-cl-mad-enable"]
    if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
        options.append("-cl-fp32-correctly-rounded-divide-sqrt")
    return options


class Launch:
    def __init__(self, queue: cl.CommandQueue, request: list[str]) -> None:
        words = iter(request)
        source = (KERNELS / f"{next(words)}.cl").read_text()
        self._launches, *sides, count = (int(next(words)) for _ in range(8))
        threads = [blocks * side for blocks, side in zip(sides[:3], sides[3:], strict=True)]
        dimensions = 3 if threads[2] > 1 else 2 if threads[1] > 1 else 1
        self._global_size, self._local_size = tuple(threads[:dimensions]), tuple(sides[3:][:dimensions])
        self._last = count - 1
        self._queue = queue
        self._buffers: dict[int, cl.Buffer] = {}

        forms = cl.Program(queue.context, source).build(build_options(queue.device)).all_kernels()
        contents = []
        for position in range(count):
            kind, size = next(words), int(next(words))
            value: bytes | cl.Buffer
            if kind == "scalar":
                value = int(next(words)).to_bytes(size, "little")
            else:
                value = self._buffers[position] = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
                data = np.fromfile(next(words), np.uint8) if kind == "input" else np.zeros(size, np.uint8)
                cl.enqueue_copy(queue, value, data)
                contents.append((value, data))
            for form in forms:
                form.set_arg(position, value)

        # A twin may come in several forms, of which each runtime gets its best.
        self._kernel = min(forms, key=lambda form: min(self._time(form) for _ in range(3)))
        for buffer, data in contents:
            cl.enqueue_copy(queue, buffer, data)

    def _time(self, kernel: cl.Kernel) -> float:
        start = time.perf_counter()
        for step in range(self._launches):
            if self._launches > 1:
                kernel.set_arg(self._last, step.to_bytes(4, "little"))
            cl.enqueue_nd_range_kernel(self._queue, kernel, self._global_size, self._local_size)
        self._queue.finish()
        return (time.perf_counter() - start) * 1e3

    def wall_milliseconds(self) -> float:
        return self._time(self._kernel)

    def save(self, position: int, path: str) -> None:
        data = np.empty(self._buffers[position].size, np.uint8)
        cl.enqueue_copy(self._queue, data, self._buffers[position])
        data.tofile(path)


def serve() -> None:
    warnings.simplefilter("ignore", cl.CompilerWarning)
    os.environ.pop("OCL_ICD_FILENAMES", None)  # The loader would add those runtimes to the one that is meant.
    try:
        [platform] = cl.get_platforms()
    except cl.Error as error:
        sys.exit(f"the OpenCL runtime does not load: {error}")
    device = platform.get_devices(cl.device_type.CPU)[0]
    context = cl.Context([device])  # Named, because the queue does not keep it alive.
    queue = cl.CommandQueue(context)
    for line in sys.stdin:
        answer: object = ""
        match line.split():
            case ["describe"]:
                answer = f"{platform.name} {device.driver_version}, {device.max_compute_units} threads"
            case ["load", *request]:
                launch = Launch(queue, request)
            case ["time", "wall"]:
                answer = launch.wall_milliseconds()
            case ["save", position, path]:
                launch.save(int(position), path)
            case _:
                sys.exit(f"unknown request {line!r}")
        print(answer, flush=True)


if __name__ == "__main__":
    serve()
