"""What the checker costs on a tiled product, against Valgrind's memcheck on the fiber engine's build."""

from __future__ import annotations

from pathlib import Path

from benchmarks import compilers
from benchmarks.race import describe_host, print_row

SOURCE = compilers.PROGRAMS / "checked_product.cu"
TILE = 16
SHAPES = ((512, 512, 512), (32768, 32, 32), (327680, 32, 32))
# Or it takes a switch from one fiber's stack to the next for a very large frame.
MEMCHECK = ("--quiet", "--tool=memcheck", "--max-stackframe=32768", "--error-exitcode=1")


def print_costs(valgrind: str, folder: Path) -> None:
    checked = compilers.heddle("--check").build(SOURCE, folder / "checked")
    plain = compilers.heddle(HEDDLE_ENGINE="fiber").build(SOURCE, folder / "plain")
    print(f"Host: {describe_host()}\n")
    print_row("M, N, K", "Checker (s)", "Million accesses a second", "Memcheck (s)", "Device (MiB)", "Peak, of that")
    print_row("---", *["--:"] * 5)
    for m, n, k in SHAPES:
        runs = (
            compilers.run([*command, *map(str, (m, n, k))], HEDDLE_DEVICE="cpu", HEDDLE_THREADS="1")
            for command in ([checked], [valgrind, *MEMCHECK, plain])
        )
        (seconds, peak), (theirs, _) = (map(float, output.split()) for output in runs)
        accesses, device = m * n * (k // TILE * (4 + 2 * TILE) + 1), 4 * (m * k + k * n + m * n)
        rates = f"{seconds:.2f}", f"{accesses / seconds / 1e6:.0f}", f"{theirs:.2f}"
        print_row(f"{m}, {n}, {k}", *rates, f"{device / 2**20:.0f}", f"{peak / device:.1f}")
