"""`heddle run`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from heddle.cli.build_flags import read_invocation
from heddle.cli.main import restore_defaults
from heddle.toolkit.programs import cached_program

_HELP = """\
Usage: heddle run FILE [NVCC FLAGS] [-- ARGUMENTS]
       heddle run FILE.py [-- ARGUMENTS]

Builds a CUDA program, unless it is cached, and runs it with ARGUMENTS; or runs a Python program.
'heddle cc --help' lists the flags."""


def main(arguments: Sequence[str]) -> None:
    if arguments and arguments[0].endswith(".py"):
        from heddle.toolkit.python.scripts import run_script

        restore_defaults()
        run_script(arguments[0], arguments[2:] if arguments[1:2] == ["--"] else arguments[1:])
        return
    split = arguments.index("--") if "--" in arguments else len(arguments)
    invocation = read_invocation(arguments[:split], default_cpu="native")
    if invocation.show_help:
        print(_HELP)
        return
    become(cached_program(invocation), [*invocation.run_arguments, *arguments[split + 1 :]])


def become(program: Path, arguments: Sequence[str]) -> None:
    sys.stderr.flush()
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # The program takes this process over, so its streams, signals and exit status need no relaying.
    os.execv(program, [str(program), *arguments])
