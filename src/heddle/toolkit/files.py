"""A build's inputs, checked before anything runs, and its outputs, which appear whole or not at all."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from stat import S_IMODE
from tempfile import TemporaryDirectory
from typing import NamedTuple

from heddle.errors import HeddleError
from heddle.toolkit.invocation import Invocation
from heddle.whole_files import write_whole

STANDARD_INPUT = STANDARD_OUTPUT = "-"

_STANDARD_OUTPUTS = (STANDARD_OUTPUT, "/dev/stdout")
_LANGUAGES = {".cu": "cu", ".c": "c"} | dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "c++")
_HEADERS = (".h", ".hpp", ".cuh")
_DEVICE_CODE = (".ptx", ".cubin", ".fatbin")
_LINKER_INPUTS = (".o", ".obj", ".a", ".lib", ".so", ".dylib", ".tbd")


class Input(NamedTuple):
    path: str
    language: str | None
    """None for an object or a library."""


@contextmanager
def standard_input_saved(invocation: Invocation) -> Iterator[Invocation]:
    """With a file in place of the input `-`, since a source is read more than once."""
    if STANDARD_INPUT not in invocation.inputs:
        yield invocation
        return
    if not invocation.language:
        raise HeddleError("cannot tell what standard input is\nnote: for CUDA C++, add -x cu")
    with TemporaryDirectory(prefix="heddle-") as scratch:
        (saved := Path(scratch, "stdin")).write_bytes(sys.stdin.buffer.read())
        inputs = [str(saved) if path == STANDARD_INPUT else path for path in invocation.inputs]
        yield replace(invocation, inputs=inputs, include_folders=[".", *invocation.include_folders])


def checked_inputs(invocation: Invocation) -> list[Input]:
    if not invocation.inputs:
        raise HeddleError("no input files")
    return [_checked_input(path, invocation.language) for path in invocation.inputs]


def _checked_input(path: str, forced_language: str | None) -> Input:
    if os.path.isdir(path):
        raise HeddleError(f"'{path}' is a folder, not a file")
    if os.path.exists(path) and not os.path.isfile(path) and path != os.devnull:
        raise HeddleError(f"'{path}' is not a regular file; a source is read more than once")
    try:
        with open(path, "rb") as file:
            start = file.read(4)
    except OSError as error:
        raise HeddleError(f"cannot read '{path}': {error.strerror}") from None
    # Compilers would read this as the name of a file of flags.
    argument = f"./{path}" if path.startswith("@") else path
    suffix = Path(path).suffix
    if suffix in _LINKER_INPUTS or (".so." in Path(path).name and suffix not in _LANGUAGES):
        return Input(argument, None)
    if suffix in _DEVICE_CODE:
        raise HeddleError(
            f"'{path}' is device code, which Heddle does not take as an input\nnote: give its CUDA source"
        )
    if not (language := forced_language or _LANGUAGES.get(suffix)):
        raise HeddleError(f"cannot tell what '{path}' is from its suffix\nnote: for CUDA C++, add -x cu")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or (len(start) == 4 and b"\0\0" in (start[::2], start[1::2])):
        raise HeddleError(f"'{path}' is in UTF-16\nnote: save it as UTF-8, or use iconv -f UTF-16 -t UTF-8")
    return Input(argument, language)


def check_output(output: str, inputs: Sequence[Input]) -> None:
    if os.path.isdir(output):
        raise HeddleError(f"the output '{output}' is a folder")
    if os.path.exists(output):
        if any(os.path.samefile(output, item.path) for item in inputs):
            raise HeddleError(f"the output '{output}' is also an input")
        if Path(output).suffix in (*_LANGUAGES, *_HEADERS):
            raise HeddleError(f"the output '{output}' would overwrite a source file")
    elif not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise HeddleError(f"cannot write '{output}': there is no folder '{folder}'")


def discard_output(output: str) -> None:
    """So that a build that fails does not leave the last one's result to be mistaken for its own."""
    if output not in _STANDARD_OUTPUTS and os.path.isfile(output):
        try:
            os.unlink(output)
        except OSError as error:
            raise HeddleError(f"cannot write '{output}': {error.strerror}") from None


def install(product: Path, output: str) -> None:
    if output in _STANDARD_OUTPUTS:
        sys.stdout.buffer.write(product.read_bytes())
        return
    write_whole(output, product.read_bytes(), S_IMODE(product.stat().st_mode), replaces_link=True)
