"""Times Heddle against its peers. README.md says how to set them up."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    BenchmarkError,
    compilers,
    language_model,
    libraries,
    overheads,
    recovery,
    scaling,
    tensor_cores,
    vulkan,
)
from benchmarks.race import race
from benchmarks.suite import SUITE
from benchmarks.worker import Contender, opencl_contender


def on_cpu(options: argparse.Namespace, folder: Path) -> None:
    contenders = []
    if not options.only_heddle:
        if not (options.intel and options.pocl):
            raise BenchmarkError("name the peers with --intel and --pocl (see README.md), or pass --only-heddle")
        contenders.append(opencl_contender("Intel", options.intel, folder))
        contenders.append(opencl_contender("PoCL", options.pocl, folder))
    if not options.only_peers:
        worker = compilers.build_worker(compilers.heddle(HEDDLE_CPU="native"), options.names, folder)
        contenders.insert(0, Contender("Heddle", [worker], {"HEDDLE_DEVICE": "cpu"}))
    race(options.names, contenders, "cpu", folder)


def build_and_run(
    options: argparse.Namespace, folder: Path, build: Callable[[Path], None], run: Callable[[Path, Path], None]
) -> None:
    """Both, or the one that --prebuild or --prebuilt asks for. Each takes the folder of binaries."""
    binaries = (options.prebuilt or options.prebuild or folder).absolute()
    if not options.prebuilt:
        binaries.mkdir(parents=True, exist_ok=True)
        build(binaries)
    if not options.prebuild:
        run(binaries, folder)


def on_gpu(options: argparse.Namespace, folder: Path) -> None:
    def build(binaries: Path) -> None:
        architecture = f"-arch={options.arch}"
        for compiler in (compilers.nvcc(options.nvcc, architecture), compilers.heddle(architecture)):
            compilers.run(["strip", compilers.build_worker(compiler, options.names, binaries)])

    def run(binaries: Path, scratch: Path) -> None:
        workers = {name: binaries / f"worker-{name}" for name in ("Heddle", "nvcc")}
        contenders = [Contender(name, [path], {"HEDDLE_DEVICE": "cuda"}) for name, path in workers.items()]
        race(options.names, contenders, "gpu", scratch)

    build_and_run(options, folder, build, run)


def fixed_costs(options: argparse.Namespace, folder: Path) -> None:
    nvcc = None if options.only_heddle else compilers.nvcc(options.nvcc)
    overheads.print_running_costs(compilers.heddle(), folder)
    if nvcc:
        print()
        overheads.print_build_times(compilers.heddle(), nvcc, folder)


def speed_by_cores(options: argparse.Namespace, folder: Path) -> None:
    def build(binaries: Path) -> None:
        heddle = compilers.heddle(HEDDLE_CPU="native", HEDDLE_TARGETS="cpu")
        compilers.run(["strip", compilers.build_worker(heddle, list(scaling.COMPUTE_BOUND), binaries)])

    def run(binaries: Path, scratch: Path) -> None:
        scaling.print_speed_by_cores(binaries / "worker-Heddle", scratch)

    build_and_run(options, folder, build, run)


def cost_by_size(_: argparse.Namespace, folder: Path) -> None:
    scaling.print_cost_by_size(compilers.heddle(), folder)


def emulated_tensor_cores(_: argparse.Namespace, folder: Path) -> None:
    tensor_cores.print_rates(folder)
    print()
    program = compilers.heddle().build(compilers.PROGRAMS / "guard_cost.cu", folder / "guard_cost")
    recovery.print_guard_cost(program, "cpu")


def recovered_on_gpu(options: argparse.Namespace, folder: Path) -> None:
    build_and_run(options, folder, partial(recovery.build, options.nvcc), partial(recovery.race, options.nvcc))


def on_vulkan(options: argparse.Namespace, folder: Path) -> None:
    build_and_run(options, folder, partial(vulkan.build, options.names), partial(vulkan.compare, options.names))


def recovery_chart(*_: object) -> None:
    from benchmarks import chart

    chart.draw()


def python_kernels(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks.python import problems, race

    peers = race.PEERS[options.device]
    race.race(options.device, options.only or list(problems.PROBLEMS), peers[:1] if options.only_twins else peers)


def python_latencies(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks.python.latency import print_latencies

    print_latencies(options.device, folder)


def paged_attention(options: argparse.Namespace, _: Path) -> None:
    from benchmarks import attention

    attention.race(options.device)


def state_space_scan(options: argparse.Namespace, _: Path) -> None:
    from benchmarks import mamba2

    mamba2.race(options.device)


def decoding(options: argparse.Namespace, folder: Path) -> None:
    race = partial(language_model.race, options.device, options.llama_bench)
    build_and_run(options, folder, partial(language_model.build, options.device, options.nvcc), race)


def cache_waste(*_: object) -> None:
    from benchmarks import attention

    attention.fragmentation()


def library_gemm(options: argparse.Namespace, _: Path) -> None:
    from benchmarks import gemm

    gemm.on_cpu() if options.device == "cpu" else gemm.on_gpu(options.each_tile)


def cuda_libraries(options: argparse.Namespace, folder: Path) -> None:
    compare = partial(libraries.compare, options.device, options.nvcc)
    build_and_run(options, folder, partial(libraries.build, options.device), compare)


def bank_conflicts(options: argparse.Namespace, _: Path) -> None:
    from benchmarks import banks

    banks.compare(options.ncu)


def simulators(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks.simulator import accuracy, speed

    if options.device == "cpu":
        speed.print_rates()
    else:
        build_and_run(options, folder, accuracy.build, partial(accuracy.compare, options.nvcc, options.output))


def small_language(name: str, *_: object) -> None:
    from benchmarks import languages

    languages.race(name)


def checker_costs(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks import checker

    checker.print_costs(options.valgrind, folder)


def against_sanitizer(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks import sanitizer

    compare = partial(sanitizer.compare, options.nvcc, options.sanitizer, options.names)
    build_and_run(options, folder, sanitizer.build, compare)


def kernel_name(name: str) -> str:
    if name not in SUITE:
        raise argparse.ArgumentTypeError(f"no benchmark {name!r}; there are {', '.join(SUITE)}")
    return name


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(required=True)
    cpu = commands.add_parser("cpu", help="against Intel's OpenCL runtime and PoCL")
    gpu = commands.add_parser("gpu", help="against nvcc, on an NVIDIA card")
    costs = commands.add_parser("overheads", help="launch latency, memory and build time")
    tensor = commands.add_parser("tensor", help="mma.sync and wmma on the CPU, against OpenBLAS")
    for command, action in [(cpu, on_cpu), (gpu, on_gpu), (costs, fixed_costs), (tensor, emulated_tensor_cores)]:
        command.set_defaults(action=action)
    cores = commands.add_parser("cores", help="how compute-bound kernels scale with the physical cores")
    cores.set_defaults(action=speed_by_cores)
    commands.add_parser("builds", help="how a build grows with the source").set_defaults(action=cost_by_size)
    recovered = commands.add_parser("recovery", help="recovered GEMMs against nvcc and cuBLAS, on a Hopper card")
    recovered.set_defaults(action=recovered_on_gpu)
    shaders = commands.add_parser("vulkan", help="the Vulkan device against the CUDA device, on an NVIDIA card")
    shaders.set_defaults(action=on_vulkan)
    commands.add_parser("chart", help="redraw the README's chart of those").set_defaults(action=recovery_chart)
    python = commands.add_parser("python", help="Python kernels against CUDA C++, Warp, Numba and Triton")
    latency = commands.add_parser("latency", help="the import, compile and launch of a Python kernel")
    banks = commands.add_parser("banks", help="predicted bank conflicts against Nsight Compute's counters")
    banks.add_argument("--ncu", default="ncu", help="default: %(default)s")
    banks.set_defaults(action=bank_conflicts)
    check = commands.add_parser("check", help="the checker's time and memory, against Valgrind's memcheck")
    check.add_argument("--valgrind", default="valgrind", help="default: %(default)s")
    check.set_defaults(action=checker_costs)
    findings = commands.add_parser("sanitizer", help="what the checker finds, against compute-sanitizer on a card")
    findings.add_argument("--sanitizer", default="compute-sanitizer", help="default: %(default)s")
    findings.add_argument("names", nargs="*", help="faulty programs (default: all)")
    findings.set_defaults(action=against_sanitizer)
    gemm = commands.add_parser("gemm", help="the library GEMM against OpenBLAS or cuBLAS")
    gemm.add_argument("--each-tile", action="store_true", help="also time each of Hopper's tiles")
    linked = commands.add_parser("libraries", help="CUB, cuBLAS and NCCL against their peers")
    attention = commands.add_parser("attention", help="paged attention against PyTorch's and against a copy")
    commands.add_parser("fragmentation", help="a paged cache's waste").set_defaults(action=cache_waste)
    scan = commands.add_parser("mamba2", help="Mamba-2's scan against chunked PyTorch and Triton")
    qwen = commands.add_parser("qwen", help="the language model against llama.cpp, or on a card against nvcc")
    qwen.add_argument("--llama-bench", default="llama-bench", help="default: %(default)s")
    for name, peer in {"quantum": "Qiskit Aer", "fsl": "its NumPy reference", "waveform": "OpenBLAS"}.items():
        commands.add_parser(name, help=f"against {peer}").set_defaults(action=partial(small_language, name))
    simulator = commands.add_parser("simulator", help="the simulators' speed, or their cycles against a card's")
    simulator.add_argument("-o", "--output", type=Path, metavar="FILE.json", help="write the card's description")
    for command, action in [
        (simulator, simulators),
        (qwen, decoding),
        (scan, state_space_scan),
        (attention, paged_attention),
        (python, python_kernels),
        (latency, python_latencies),
        (gemm, library_gemm),
        (linked, cuda_libraries),
    ]:
        command.set_defaults(action=action)
        command.add_argument("device", choices=("cpu", "cuda"))
    python.add_argument("--only", nargs="+", metavar="NAME", help="these kernels")
    python.add_argument("--only-twins", action="store_true", help="against CUDA C++ alone")
    for command in (cpu, gpu, shaders):
        command.add_argument("names", nargs="*", type=kernel_name, default=list(SUITE), help="default: all")
    for command in (gpu, costs, recovered, findings, linked, qwen, simulator):
        command.add_argument("--nvcc", default=os.environ.get("BENCH_NVCC"), help="NVIDIA's compiler")

    cpu.add_argument("--intel", type=Path, default=os.environ.get("BENCH_INTEL"), help="libintelocl.so")
    cpu.add_argument("--pocl", type=Path, default=os.environ.get("BENCH_POCL"), help="libpocl.so")
    only = cpu.add_mutually_exclusive_group()
    only.add_argument("--only-heddle", action="store_true")
    only.add_argument("--only-peers", action="store_true")

    gpu.add_argument("--arch", default="sm_90", help="default: %(default)s")
    for command in (gpu, cores, recovered, shaders, findings, linked, qwen, simulator):
        step = command.add_mutually_exclusive_group()
        step.add_argument("--prebuild", type=Path, metavar="DIR", help="only build, into this folder")
        step.add_argument("--prebuilt", type=Path, metavar="DIR", help="only run, from this folder")

    costs.add_argument("--only-heddle", action="store_true", help="leave out the build times")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    try:
        with TemporaryDirectory(prefix="heddle-benchmarks-") as folder:
            options.action(options, Path(folder))
    except (BenchmarkError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
