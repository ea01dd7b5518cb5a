"""`heddle debug`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from heddle.cli.build_flags import read_invocation
from heddle.cli.own_options import take_options
from heddle.cli.run import become
from heddle.errors import HeddleError
from heddle.toolkit.debuggers import Session, breakpoint_at, debugger_command
from heddle.toolkit.programs import cached_program

_HELP = """\
Usage: heddle debug FILE [OPTIONS] [NVCC FLAGS] [-- ARGUMENTS]

Opens a CUDA or Python program in gdb or lldb. Each CUDA thread is a fiber, and threadIdx, blockIdx, blockDim,
gridDim and shared memory can be printed like any variable.

Options:
  --break [FILE:]LINE   Run until a thread gets there; may be repeated
  --block X[,Y[,Z]]     Stop only in this block
  --thread X[,Y[,Z]]    Stop only in this thread of a block
  --tui                 Show the source beside the prompt
  --debugger PROGRAM    gdb, lldb, or the path of one; by default, whichever is installed
  --command TEXT        Give the debugger this command; may be repeated
  --batch               Quit after the last command"""


def main(arguments: Sequence[str]) -> None:
    options, rest = take_options(
        arguments, ("--break", "--block", "--thread", "--debugger", "--command"), ("--tui", "--batch")
    )
    if rest[:1] in (["-h"], ["--help"]):
        print(_HELP)
        return
    split = rest.index("--") if "--" in rest else len(rest)
    os.environ.update(HEDDLE_DEBUG="1", HEDDLE_DEVICE="cpu", HEDDLE_TARGETS="cpu", HEDDLE_THREADS="1")
    os.environ.pop("HEDDLE_CHECK", None)
    invocation = read_invocation(["-g", "-G", *rest[:split]], default_cpu="native")
    if not invocation.inputs:
        raise HeddleError("no input files")
    source = invocation.inputs[0]
    block, thread = (options.get(name, [""])[-1] for name in ("--block", "--thread"))
    if (block or thread) and "--break" not in options:
        raise HeddleError("--block and --thread go with --break")
    breakpoints = [breakpoint_at(place, source, block, thread) for place in options.get("--break", ())]
    session = Session(breakpoints, options.get("--command", []), "--tui" in options, "--batch" in options)
    command = debugger_command(options.get("--debugger", [""])[-1], session)
    if source.endswith(".py"):
        open(source, "rb").close()
        program = [sys.executable, "-m", "heddle", "run", source, "--"]
    else:
        program = [str(cached_program(invocation))]
    become(Path(command[0]), [*command[1:], *program, *rest[split + 1 :]])
