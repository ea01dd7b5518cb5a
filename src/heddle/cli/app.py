"""The commands that Typer parses. Each imports what it needs, so that `--help` needs nothing."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from heddle import __version__
from heddle.cli import languages, layout
from heddle.errors import HeddleError

app = typer.Typer(
    help="A CUDA toolchain that needs no NVIDIA toolkit and no NVIDIA card.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"terminal_width": 120, "max_content_width": 120},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.add_typer(layout.app, name="layout")

# Flags that Typer does not know are nvcc's.
_WITH_NVCC_FLAGS = {"ignore_unknown_options": True}
CommandLine = Annotated[
    list[str], typer.Argument(metavar="FILE [NVCC FLAGS]", default_factory=list, show_default=False)
]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"heddle {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command(context_settings=_WITH_NVCC_FLAGS)
def run(command_line: CommandLine) -> None:
    """Run a CUDA or Python program, building what is not cached."""
    from heddle.cli.run import main

    main(command_line)


@app.command(context_settings=_WITH_NVCC_FLAGS)
def cc(command_line: CommandLine) -> None:
    """Compile and link, with nvcc's command line."""
    from heddle.cli.cc import main

    main(command_line)


@app.command(context_settings=_WITH_NVCC_FLAGS)
def check(command_line: CommandLine) -> None:
    """Run a program, and report its races, faulty accesses and deadlocks."""
    from heddle.cli.check import main

    main(command_line)


@app.command(context_settings=_WITH_NVCC_FLAGS)
def debug(command_line: CommandLine) -> None:
    """Open a program in gdb or lldb, to step through a kernel's threads."""
    from heddle.cli.debug import main

    main(command_line)


@app.command(context_settings=_WITH_NVCC_FLAGS)
def explain(
    command_line: CommandLine,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    smtlib: Annotated[str | None, typer.Option(metavar="FILE", help="Write what Z3 proved of recovered GEMMs.")] = None,
    run: Annotated[
        bool, typer.Option("--run", help="Run it, and measure coalescing, bank conflicts and divergence.")
    ] = False,
) -> None:
    """Say how each kernel runs on the CPU, what slows it, and which GEMM it was proved to be."""
    from heddle.cli.explain import main

    # Typer drops the `--` that comes before the program's arguments.
    for_program = sys.argv[sys.argv.index("--") + 1 :] if run and "--" in sys.argv else []
    own = command_line[: len(command_line) - len(for_program)]
    main(own, as_json=json, smtlib=smtlib, run_arguments=for_program if run else None)


@app.command(context_settings=_WITH_NVCC_FLAGS)
def pipeline(
    command_line: CommandLine,
    stage: Annotated[str | None, typer.Option(metavar="NAME", help="Print one stage: llvm, ir, cpu, ptx...")] = None,
) -> None:
    """Print device code after each stage of the compiler."""
    from heddle.cli.pipeline import main

    main(command_line, stage)


@app.command()
def new(folder: Annotated[str, typer.Argument(metavar="FOLDER", show_default=False)]) -> None:
    """Start a project of Python kernels."""
    from heddle.toolkit.python.projects import new_project

    new_project(folder)
    print(f"Made '{folder}'. Next: heddle run {shlex.quote(os.path.join(folder, 'main.py'))}")


@app.command()
def build(
    file: Annotated[str, typer.Argument(metavar="FILE.py", show_default=False)],
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="A .ptx, or a .so with a header beside it.")
    ] = None,
    kernel: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this kernel; may be repeated.")] = None,
    arch: Annotated[str, typer.Option("--arch", "-arch", metavar="sm_NN", help="The oldest card.")] = "sm_80",
) -> None:
    """Compile a file's Python kernels for programs that have no Python."""
    from heddle.cli.build_flags import read_invocation
    from heddle.cli.device_code import python_source
    from heddle.toolkit.python.export import export

    invocation = read_invocation([f"-arch={arch}", file], default_cpu="portable")
    print(*export(python_source(invocation), output, kernel or (), invocation.device), sep="\n")


@app.command(context_settings={"ignore_unknown_options": True})  # An argument may be a negative number.
def simulate(
    program: Annotated[
        str, typer.Argument(help="A .sass, .s or .hip file; or tile, gemm, ping-pong, swizzled, hip or gemv.")
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="For a file: 7, 2.5, i64:7, 'f32[1024]', x.npy.")
    ] = None,
    on: Annotated[str | None, typer.Option(metavar="NAME", help="h200, a card's .json, gfx942 or gfx90a.")] = None,
    size: Annotated[str | None, typer.Option(metavar="MxNxK", help="Of a built-in product.")] = None,
    layout: Annotated[str | None, typer.Option(help="Of its shared tiles: plain, padded, swizzled or any.")] = None,
    grid: Annotated[str | None, typer.Option(metavar="XxYxZ", help="For a file; one block by default.")] = None,
    block: Annotated[str | None, typer.Option(metavar="XxYxZ", help="For a file; one warp by default.")] = None,
    kernel: Annotated[str | None, typer.Option(metavar="NAME", help="Which of a file's kernels.")] = None,
    shared: Annotated[int, typer.Option(metavar="BYTES", min=0, help="Dynamic shared memory.")] = 0,
    warm: Annotated[bool, typer.Option("--warm", help="Start with the arrays in L2.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Give up after so many instructions of a warp.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the assembly, or a .hsaco.")
    ] = None,
    timeline: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Write a trace for Perfetto.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="Write the arrays as they end.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Run a kernel on a model of NVIDIA's or AMD's processor, and say where its cycles go."""
    from heddle.cli.simulate import Options, main

    main(
        program,
        Options(arguments, on, size, layout, grid, block, kernel, shared, warm, limit, output, timeline, save),
        json,
    )


@app.command()
def rtl(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for its files.")],
    verify: Annotated[
        int, typer.Option(metavar="TILES", min=0, max=100_000, help="Run so many in Verilator.", show_default=False)
    ] = 0,
    prove: Annotated[bool, typer.Option("--prove", help="Prove with Z3 how NaN and infinity pass.")] = False,
    synthesize: Annotated[bool, typer.Option("--synthesize", help="Report area and depth, by Yosys.")] = False,
    droop: Annotated[bool, typer.Option("--droop", help="Simulate the supply in ngspice, and plot it.")] = False,
    existing: Annotated[bool, typer.Option("--existing", help="Take the files that DIR already has.")] = False,
) -> None:
    """Export a 16x16x16 matrix core as SystemVerilog, C and CUDA, and check it."""
    from heddle.cli.rtl import main

    if existing and not (verify or prove or synthesize):
        raise HeddleError("--existing goes with --verify, --prove or --synthesize")
    raise typer.Exit(0 if main(output, verify, prove, synthesize, droop, existing) else 1)


for _command in (languages.quantum, languages.fsl, languages.waveform):
    app.command()(_command)


@app.command()
def toolkit() -> None:
    """Print the path of a folder laid out like a CUDA toolkit."""
    from heddle.toolkit.folder import toolkit_folder

    print(toolkit_folder())


@app.command()
def env() -> None:
    """Print shell exports that put that folder first.

    Use it as: eval "$(heddle env)"
    """
    from heddle.toolkit.folder import shell_exports, toolkit_folder

    folder = toolkit_folder()
    if " " in str(folder):
        print(f"heddle: warning: Make and CMake mishandle the space in '{folder}'; set HEDDLE_CACHE", file=sys.stderr)
    print(shell_exports(folder))


@app.command()
def doctor(
    self_test: Annotated[bool, typer.Option("--self-test", help="Test the device, and print a report.")] = False,
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Only build the self-test, to run elsewhere.")
    ] = None,
) -> None:
    """Check that this machine can build and run kernels."""
    from heddle.cli.run import become
    from heddle.toolkit.doctor import build_self_test, examine

    if output is not None and not self_test:
        raise HeddleError("-o goes with --self-test")
    if self_test:
        program = build_self_test(output)
        if output is None:
            become(program, [])
        return

    healthy = True
    for subject, finding in examine():
        print(f"{finding.status:<7}{subject:<15}{finding.detail}", flush=True)
        if finding.remedy:
            print(f"{'':<22}{finding.remedy}")
        healthy &= finding.status != "failed"
    raise typer.Exit(0 if healthy else 1)
