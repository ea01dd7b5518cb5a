"""Compares Heddle's engines with each other, and Heddle with nvcc, on random kernels; and fuzzes the parsers."""

from __future__ import annotations

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from fuzz import gpu, peepholes
from fuzz.compare import CommandFailed, Finding, against_fibers, compare, vectorised
from fuzz.kernel import Kernel, generate
from fuzz.program import program
from fuzz.shrink import shrink, statements

T = TypeVar("T")


def each_program(options: argparse.Namespace, work: Callable[[list[Kernel]], T]) -> Iterator[T]:
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[start : start + options.batch] for start in range(0, len(seeds), options.batch)]
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for batch, result in zip(batches, pool.map(lambda it: work([*map(generate, it)]), batches), strict=True):
            print(f"done with seeds {batch[0]} to {batch[-1]}", file=sys.stderr)
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def summarise(count: int, findings: list[Finding]) -> int:
    print(f"{count} kernels, {len({finding.seed for finding in findings})} with findings")
    for summary, times in Counter(finding.summary for finding in findings).most_common():
        print(f"  {times} {summary}")
    return 1 if findings else 0


def run_engines(options: argparse.Namespace) -> int:
    def work(kernels: list[Kernel]) -> tuple[list[Finding], int]:
        found = compare(kernels, against_fibers(options.device))
        sound = [kernel for kernel in kernels if kernel.seed not in {it.seed for it in found if not it.blocks}]
        return found, vectorised(sound) if sound and options.explain and not options.device else 0

    findings, on_vectors = [], 0
    for found, count in each_program(options, work):
        for finding in found:
            print(finding, flush=True)
        findings += found
        on_vectors += count
    if options.explain and not options.device:
        print(f"{on_vectors} of {options.count} kernels run on the vector engine by default")
    return summarise(options.count, findings)


def show(options: argparse.Namespace) -> int:
    print(program([generate(seed) for seed in options.seeds]), end="")
    return 0


def show_peepholes(options: argparse.Namespace) -> int:
    seeds = range(options.first, options.first + options.count)
    print(peepholes.program({seed: peepholes.expression(seed) for seed in seeds}), end="")
    return 0


def shrink_seed(options: argparse.Namespace) -> int:
    kernel, sides = generate(options.seed), against_fibers(options.device)
    if not (findings := compare([kernel], sides)):
        sys.exit(f"the engines agree on seed {options.seed}")
    [original] = findings
    print(original, file=sys.stderr)
    if original.blocks:
        launches = [it for it in kernel.launches if "x".join(map(str, it[1])) == original.blocks[0]]
        kernel = replace(kernel, launches=launches)

    def still_fails(candidate: Kernel) -> bool:
        return any(finding.summary == original.summary for finding in compare([candidate], sides))

    for smaller in shrink(kernel, still_fails):
        kernel = smaller
        print(f"{len(statements(kernel))} statements left", file=sys.stderr)
    print(program([kernel]), end="")
    return 0


def prebuild(options: argparse.Namespace) -> int:
    sides = [gpu.nvcc(options.nvcc, options.arch), gpu.heddle(options.arch, options.devices)]
    options.folder.mkdir(parents=True, exist_ok=True)
    programs = list(each_program(options, lambda kernels: gpu.prebuild(kernels, sides, options.folder)))
    print(f"{options.count} kernels in {len(programs)} programs, in {options.folder}")
    return 0


def run_prebuilt(options: argparse.Namespace) -> int:
    if not (programs := gpu.prebuilt(options.folder)):
        sys.exit(f"{options.folder} holds no programs; fill it with `prebuild`")
    findings = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for found in pool.map(lambda path: [*gpu.compare_prebuilt(path, programs[path], options.devices)], programs):
            for finding in found:
                print(finding, flush=True)
            findings += found
    return summarise(sum(map(len, programs.values())), findings)


def run_parsers(options: argparse.Namespace) -> int:
    from fuzz.parsers import PARSERS, outcomes

    faults = 0
    for name in options.names or PARSERS:
        found, end = Counter[str](), time.monotonic() + options.seconds
        for seed, outcome in enumerate(outcomes(name, options.first), options.first):
            if outcome not in (*found, "read", "refused"):
                print(f"{name}, seed {seed}: {outcome}", flush=True)
                faults += 1
            found[outcome] += 1
            if time.monotonic() > end:
                break
        print(f"{name}: {found.total():,} inputs, {found['read']:,} read, {found['refused']:,} refused", flush=True)
    return 1 if faults else 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name: str, action: Callable[[argparse.Namespace], int], job: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=job, description=job)
        added.set_defaults(action=action)
        return added

    run = command("run", run_engines, "compare the vector engine with the fiber engine")
    command("show", show, "print the program for some seeds").add_argument("seeds", type=int, nargs="+")
    reduce = command("shrink", shrink_seed, "print a small program that fails as a seed does")
    reduce.add_argument("seed", type=int)
    for each in (run, reduce):
        each.add_argument("--device", choices=("vulkan", "metal"), help="compare this instead of the vector engine")
    build = command("prebuild", prebuild, "build with Heddle and with nvcc, for `gpu`")
    on_gpu = command("gpu", run_prebuilt, "compare prebuilt programs on a machine with a card")
    for each in (run, build):
        each.add_argument("count", type=positive, help="how many kernels")
        each.add_argument("--first", type=int, default=0, help="the first seed (default: %(default)s)")
        each.add_argument("--batch", type=positive, default=20, help="kernels a program (default: %(default)s)")
    for each in (run, build, on_gpu):
        each.add_argument("--jobs", type=positive, default=1, help="programs at a time (default: %(default)s)")
    for each in (build, on_gpu):
        each.add_argument("folder", type=Path)
        each.set_defaults(devices=("cuda", "cpu"))
        each.add_argument(
            "--vulkan", dest="devices", action="store_const", const=("cuda", "cpu", "vulkan"), help="that device too"
        )
    run.add_argument("--no-explain", dest="explain", action="store_false", help="do not count engines")
    build.add_argument("--nvcc", required=True, help="NVIDIA's compiler; it is never taken from PATH")
    build.add_argument("--arch", default="sm_90", help="default: %(default)s")
    small = command("peepholes", show_peepholes, "print a program that checks small expressions against the host")
    small.epilog = "Save it as a .cu file, and give that to `heddle run` with HEDDLE_DEVICE set."
    small.add_argument("count", type=positive, help="how many; a thousand build in about ten seconds")
    small.add_argument("--first", type=int, default=0, help="the first seed (default: %(default)s)")
    parsers = command("parsers", run_parsers, "feed damaged input to the parsers")
    parsers.add_argument("seconds", type=positive, help="for each parser")
    parsers.add_argument("names", nargs="*", help="default: all")
    parsers.add_argument("--first", type=int, default=0, help="the first seed (default: %(default)s)")
    return parser.parse_args()


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        sys.exit(arguments.action(arguments))
    except (CommandFailed, OSError) as error:
        sys.exit(f"error: {error}")
