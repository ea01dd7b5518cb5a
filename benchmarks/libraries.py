"""CUB, cuBLAS and NCCL against what bounds each; and on a card, the tests' results against NVIDIA's libraries."""

from __future__ import annotations

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import compilers
from benchmarks.race import print_row

TESTS = Path(__file__).resolve().parents[1] / "tests/libraries/programs"
INTEGERS = {"cpu": 1 << 25, "cuda": 1 << 27}
GEMM_SIZE_AND_CALLS = {"cpu": (2048, 1), "cuda": (4096, 10)}
REDUCED_FLOATS = (1 << 10, 1 << 16, 1 << 20, 1 << 24)
BLAS_PROGRAMS = {
    **{f"routines-{type}": ("blas_routines.cpp", f"-DWITH_{type}") for type in "SDCZ"},
    "products": ("blas_products.cpp", "-lcublasLt"),
}


def build(device: str, binaries: Path) -> None:
    import heddle as hd
    from heddle.library import write_gemm

    os.environ.update(HEDDLE_TARGETS=device, HEDDLE_CPU="native" if device == "cpu" else "")
    write_gemm(binaries / "gemm.fatbin", hd.f16)
    compilers.heddle("-arch=sm_90").build(compilers.PROGRAMS / "primitives.cu", binaries / "primitives")
    carrying = compilers.heddle("-lcublas", "-lcuda", HEDDLE_CUBLAS_GEMMS="f16")
    carrying.build(compilers.PROGRAMS / "gemm_ex.cpp", binaries / "gemm_ex")
    for name, (source, flag) in BLAS_PROGRAMS.items() if device == "cuda" else ():
        gemms = "f32,tf32,f64,f16,f16-f32,bf16-f32,i8-i32" if name == "products" else ""
        compilers.heddle("-std=c++17", "-lcublas", flag, HEDDLE_CUBLAS_GEMMS=gemms).build(
            TESTS / source, binaries / name
        )


def compare(device: str, nvcc: str | None, binaries: Path, scratch: Path) -> None:
    print_row("Work", "Heddle (ms)", "Peer", "Peer (ms)", "Of the peer")
    print_row("---", "--:", "---", "--:", "--:")
    count = INTEGERS[device]
    copy, total, scan, standard, radix = _seconds([binaries / "primitives", str(count)], device)
    _print_race(f"`DeviceReduce::Sum` of {count >> 20}M integers", total, "A copy of half as many", copy / 2)
    _print_race(f"`DeviceScan::InclusiveSum` of {count >> 20}M", scan, "A copy", copy)
    _print_race("`DeviceRadixSort::SortKeys` of 16M", radix, "`std::sort`", standard)
    size, calls = GEMM_SIZE_AND_CALLS[device]
    library, blas = _seconds([binaries / "gemm_ex", binaries / "gemm.fatbin", str(size), str(calls)], device)
    _print_race(f"`cublasGemmEx` of halves, {size}³", blas, "The library GEMM", library)
    if device == "cuda":
        _print_agreement(nvcc, binaries, scratch)
    else:
        _print_all_reduce(scratch)
        _print_link_cost(scratch)


def _seconds(command: list[str | Path], device: str) -> list[float]:
    return [float(word) for word in compilers.run(command, HEDDLE_DEVICE=device).split()]


def _print_race(work: str, seconds: float, peer: str, peers_seconds: float) -> None:
    print_row(work, f"{seconds * 1e3:.3g}", peer, f"{peers_seconds * 1e3:.3g}", f"{peers_seconds / seconds:.2f}")


def _print_all_reduce(scratch: Path) -> None:
    program = compilers.heddle("-ccbin=mpicxx", "-lnccl").build(
        compilers.PROGRAMS / "all_reduce.cpp", scratch / "reduce"
    )
    times = _seconds(["mpirun", "--oversubscribe", "-n", "2", program, *map(str, REDUCED_FLOATS)], "cpu")
    for floats, mpi, nccl in zip(REDUCED_FLOATS, times[::2], times[1::2], strict=True):
        _print_race(f"`ncclAllReduce` of {floats >> 8:,} KiB, two processes", nccl, "`MPI_Allreduce`", mpi)


def _print_link_cost(scratch: Path) -> None:
    del os.environ["HEDDLE_TARGETS"], os.environ["HEDDLE_CPU"]

    def warm_build(text: str, *flags: str) -> float:
        (source := scratch / "linked.cu").write_text(text)
        times = []
        for _ in range(4):
            start = time.perf_counter()
            compilers.heddle(*flags).build(source, scratch / "linked")
            times.append(time.perf_counter() - start)
        return min(times)

    plain = warm_build("int main() { return cudaDeviceSynchronize(); }")
    linked = warm_build("#include <cublas_v2.h>\nauto* used = cublasSgemmEx;\nint main() {}", "-lcublas")
    print(f"\ncuBLAS's header and all its modules add {linked - plain:.2f} s to a warm build.")


def _print_agreement(nvcc: str | None, binaries: Path, scratch: Path) -> None:
    """Each program checks itself, and ends with a hash of its exact results."""

    def outputs(name: str) -> list[str]:
        source, flag = BLAS_PROGRAMS[name]
        peer = compilers.nvcc(nvcc, "-std=c++17", "-w", "-lcublas", flag).build(TESTS / source, scratch / name)
        texts = (compilers.run([program], HEDDLE_DEVICE="cuda") for program in (binaries / name, peer))
        return [re.sub(r" \*\* On entry.*\n", "", text).strip() for text in texts]  # NVIDIA's names bad arguments.

    print()
    with ThreadPoolExecutor() as pool:
        for name, (own, theirs) in zip(BLAS_PROGRAMS, pool.map(outputs, BLAS_PROGRAMS), strict=True):
            print(
                f"{name}: {own}", "as with NVIDIA's cuBLAS" if own == theirs else f"but NVIDIA's cuBLAS gives: {theirs}"
            )
