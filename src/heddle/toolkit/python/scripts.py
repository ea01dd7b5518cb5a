"""Runs a user's Python file, and finds its kernels."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from heddle.errors import HeddleError

if TYPE_CHECKING:
    from heddle.compiler.python_kernels import Specialisation
    from heddle.host.python_kernel import Kernel


class FoundKernel(NamedTuple):
    name: str
    """Its own among those of the file."""
    kernel: Kernel
    specialisation: Specialisation


def run_script(path: str, arguments: Sequence[str] = (), name: str = "__main__") -> None:
    """As `python` would. The script's own exceptions are shown without Heddle's frames, and end the process."""
    if not os.path.isfile(path):
        raise HeddleError(f"there is no file '{path}'")
    sys.argv[:] = [path, *arguments]
    sys.path.insert(0, str(Path(path).resolve().parent))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (HeddleError, BrokenPipeError):
        raise
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


def kernels_in(path: str, wanted: Sequence[str] = ()) -> list[FoundKernel]:
    """Each kernel at its annotated types, or else at all those that the file compiles it for.

    The file is imported. Only if that leaves a kernel's types unknown is it run as a program too.
    """
    from heddle.host.python_kernel import recording

    for name in ("__kernels__", "__main__"):
        with recording() as kernels, _output_to_stderr():
            try:
                run_script(path, name=name)
            except SystemExit as ending:
                if ending.code:
                    raise
        own = [kernel for kernel in kernels if kernel.function.__code__.co_filename == path or kernel.specialisations]
        versions = {kernel: _versions(kernel) for kernel in own if not wanted or kernel.name in wanted}
        if (versions and all(versions.values())) or b"__main__" not in Path(path).read_bytes():
            break
    if missing := set(wanted) - {kernel.name for kernel in versions}:
        raise HeddleError(f"'{path}' has no kernel `{min(missing)}`")
    for kernel in (kernel for kernel, found in versions.items() if not found):
        remedy = f"annotate it, or have the file launch it or call `{kernel.name}.compile(...)`"
        print(
            f"heddle: warning: the types of `{kernel.name}` are unknown, so it is left out; {remedy}", file=sys.stderr
        )
    return _named([(kernel, version) for kernel, found in versions.items() for version in found])


def _versions(kernel: Kernel) -> list[Specialisation]:
    return list(kernel.specialisations.values()) or list(filter(None, [kernel.as_annotated()]))


def _named(versions: Sequence[tuple[Kernel, Specialisation]]) -> list[FoundKernel]:
    """Versions of one name get their first differing element type as a suffix, and then a number."""
    from heddle.host.dtypes import type_name
    from heddle.language.types import SliceType

    found: dict[str, FoundKernel] = {}
    for kernel, version in versions:
        siblings = [other.arguments for sibling, other in versions if sibling.name == kernel.name]
        differing = (
            type_name(type.element)
            for position, type in enumerate(version.arguments)
            if isinstance(type, SliceType) and any(types[position : position + 1] != (type,) for types in siblings)
        )
        stem = "_".join(filter(None, (kernel.name.strip("<>"), next(differing, ""))))
        name = next(
            name for n in range(1, len(versions) + 1) if (name := f"{stem}_{n}" if n > 1 else stem) not in found
        )
        found[name] = FoundKernel(name, kernel, version)
    return list(found.values())


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """By descriptor, since kernels print too."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
