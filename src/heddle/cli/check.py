"""`heddle check`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from heddle.cli import run
from heddle.cli.own_options import take_options
from heddle.errors import HeddleError

_HELP = """\
Usage: heddle check FILE [OPTIONS] [NVCC FLAGS] [-- ARGUMENTS]

Runs a CUDA or Python program on the CPU, and reports its races, faulty accesses and deadlocks on stderr.
The exit status is 1 if there are any, and otherwise the program's.

Options:
  --format text|json|sarif  The form of the report; --json is short for one
  -o, --output FILE         Write the report there, and text to stderr
  --suppress FILE           Leave out the findings that it lists, one a line: race scan.cu:12"""

_VARIABLES = {f"--{name}": f"HEDDLE_CHECK_{name.upper()}" for name in ("format", "output", "suppress")}
_FORMATS = ("text", "json", "sarif")


def main(arguments: Sequence[str]) -> None:
    options, rest = take_options(arguments, (*_VARIABLES, "-o"), ("--json",))
    if options.pop("--json", None) is not None:
        options["--format"] = ["json"]
    if "-o" in options:
        options["--output"] = options.pop("-o")
    if rest[:1] in (["-h"], ["--help"]):
        print(_HELP)
        return
    if options.get("--format", ["text"])[-1] not in _FORMATS:
        raise HeddleError(f"--format: choose from {', '.join(_FORMATS)}")
    for path in options.get("--suppress", ()):
        open(path, "rb").close()
    for path in options.get("--output", ()):
        if os.path.isdir(path) or not any(os.access(each, os.W_OK) for each in (path, os.path.dirname(path) or ".")):
            raise HeddleError(f"--output: cannot write '{path}'")
    os.environ.update({_VARIABLES[name]: values[-1] for name, values in options.items()})
    os.environ.update(HEDDLE_CHECK="1", HEDDLE_DEVICE="cpu")
    run.main(rest)
