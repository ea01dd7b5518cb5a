"""A folder laid out like a CUDA toolkit, for build files that expect one."""

from __future__ import annotations

import os
import re
import shlex
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache as memoise
from functools import partial
from pathlib import Path

from heddle.compiler import cache
from heddle.compiler.runtime_library import exported_symbols, runtime_library, shared_runtime
from heddle.frontend.cuda.arguments import CUDA_BUILD, CUDA_MAJOR, CUDA_MINOR
from heddle.frontend.cuda.tools import HostToolchain, host_toolchain
from heddle.paths import INCLUDE
from heddle.platforms import VARIABLE, this_machine
from heddle.toolkit.absent import PARTS
from heddle.toolkit.invocation import Invocation
from heddle.toolkit.libraries import ARCHIVE as _LIBRARIES
from heddle.toolkit.libraries import LINK_NAMES
from heddle.toolkit.search_paths import TOOLKIT_MARKER

IN_THE_RUNTIME = ("cudart", "cudart_static", "cudadevrt", "cuda", "culibos", "nvToolsExt")
"""NVIDIA's libraries whose functions, as far as Heddle has them, are in its one runtime."""

_LAYOUT_VERSION = "4"
_COMMANDS = {
    "nvcc": "-m heddle cc",
    "__nvcc_device_query": "-c 'from heddle.toolkit.architectures import native_architecture as a; print(a())'",
}
_ARCHIVE = "libheddle_runtime.a"
_EMPTY_ARCHIVE = b"!<arch>\n"
_HOME_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_DIR", "CUDA_INSTALL_PATH", "CUDAToolkit_ROOT")


@memoise
def toolkit_folder(toolchain: HostToolchain | None = None) -> Path:
    """Makes the folder or brings it up to date.

    Build trees remember its path, so that stays the same for one installation of Heddle.
    """
    from heddle.toolkit.libraries.archive import libraries_archive

    toolchain = toolchain or host_toolchain()
    # A toolkit for another machine is a folder of its own, whose commands build for that machine.
    settings = [f"{VARIABLE}={toolchain.platform}"] if toolchain.platform != this_machine() else []
    key = cache.digest(sys.executable, str(INCLUDE), toolchain.standard_library, _LAYOUT_VERSION, *settings)
    folder = cache.entry("toolkits", key, partial(_lay_out, settings))
    _update(folder / "lib64" / _ARCHIVE, runtime_library(toolchain).read_bytes())
    _update(folder / "lib64" / _LIBRARIES, libraries_archive(toolchain).read_bytes())
    if toolchain.platform.is_macos:
        _name_the_archive(folder / "lib64")
    else:
        for name, content in (*_linker_scripts(folder / "lib64", toolchain), *_absent_libraries()):
            _update(folder / name, content)
    for name, content in _absent_headers():
        _update(folder / name, content)
    _mirror(INCLUDE.iterdir(), folder / "include")
    _mirror((folder / "lib64").glob("lib*"), folder / "lib64" / "stubs")
    return plainly_named(folder)


def plainly_named(folder: Path, shared: Path = Path("/var/tmp")) -> Path:
    """The folder or, if Make and CMake would split its path at a space, a link to it that outlasts a reboot."""
    if not re.search(r"\s", str(folder)):
        return folder
    own = shared / f"heddle-{os.getuid()}"
    with suppress(OSError):
        own.mkdir(mode=0o755, exist_ok=True)
        status = own.lstat()
        # Whoever can write there chooses the compiler.
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o022:
            _replace(link := own / cache.digest(str(folder)), partial(os.symlink, folder))
            return link
    return folder


def installed_shared_runtime(toolchain: HostToolchain) -> Path:
    """Programs remember where it is, so it is copied out of reach of the cache's trimming."""
    library = shared_runtime(toolchain)
    _update(installed := toolkit_folder(toolchain).resolve() / "lib64" / library.name, library.read_bytes())
    return installed


def sanitized_libraries(toolchain: HostToolchain, sanitizer: str) -> Path:
    """A folder to search ahead of the toolkit's own, whose static runtime is built with the sanitizer."""
    (folder := toolkit_folder(toolchain) / f"lib64-{sanitizer}").mkdir(exist_ok=True)
    _update(folder / _ARCHIVE, runtime_library(toolchain, sanitizer).read_bytes())
    script = f'GROUP("{folder.resolve() / _ARCHIVE}" {" ".join(toolchain.libraries)})\n'
    _update(folder / "libcudart_static.a", os.fsencode(script))
    return folder


def shell_exports(folder: Path) -> str:
    """For `eval` in a POSIX shell. Evaluating it again changes nothing."""
    variables = {
        **dict.fromkeys(_HOME_VARIABLES, folder),
        "CUDACXX": folder / "bin" / "nvcc",
        "PATH": _path(folder),
        # For g++, in Makefiles that name a /usr/local/cuda that is not there. These must not be the folders that
        # CMake uses, or it would stop naming them, and its builds would work only in this shell.
        **{name: _ending_with(name, INCLUDE) for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")},
        "LIBRARY_PATH": _ending_with("LIBRARY_PATH", folder / "lib64" / "stubs"),
    }
    return "\n".join(f"export {name}={shlex.quote(str(value))};" for name, value in variables.items())


def settings(invocation: Invocation) -> list[str]:
    """What `nvcc -v` starts with. CMake learns the toolkit's layout and its default architecture from these."""
    folder = toolkit_folder(host_toolchain(invocation.host_compiler))
    return [
        f"TOP={folder}",
        f"PATH={_path(folder)}",
        f"INCLUDES={shlex.quote(f'-I{folder}/include')}",
        f"LIBRARIES={shlex.quote(f'-L{folder}/lib64')}",
        f"DEVICE_FLAGS=-arch compute_{invocation.device.architecture}",
    ]


def _path(folder: Path) -> str:
    commands = str(folder / "bin")
    rest = [entry for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if entry != commands]
    return os.pathsep.join([commands, *rest])


def _ending_with(variable: str, last: Path) -> str:
    entries = os.environ[variable].split(os.pathsep) if os.environ.get(variable) else []
    return os.pathsep.join([*(entry for entry in entries if entry != str(last)), str(last)])


def _lay_out(settings: Iterable[str], folder: Path) -> None:
    # CMake takes nvvm/libdevice as the sign of a toolkit.
    for name in ("bin", "include", "lib64/stubs", "nvvm/libdevice"):
        (folder / name).mkdir(parents=True)
    for name, target in {
        "lib": "lib64",
        "nvvm/include": "../include",
        "nvvm/lib64": "../lib64",
    }.items():
        (folder / name).symlink_to(target)
    start = "".join(["#!/bin/sh\n", *(f"export {setting}\n" for setting in settings)])
    for name, arguments in _COMMANDS.items():
        # -P, or a project's own files could be imported in place of Python's.
        (folder / "bin" / name).write_text(f'{start}exec {shlex.quote(sys.executable)} -P {arguments} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    (folder / TOOLKIT_MARKER).write_text(f"{_LAYOUT_VERSION}\n")
    (folder / "version.txt").write_text(f"CUDA Version {CUDA_MAJOR}.{CUDA_MINOR}.{CUDA_BUILD} (Heddle)\n")


def _linker_scripts(libraries: Path, toolchain: HostToolchain) -> Iterator[tuple[str, bytes]]:
    """The runtime under NVIDIA's names.

    These are linker scripts for the static runtime, so that a program runs with no library path whichever it
    names, and a plain `-lcudart` is enough even for a C compiler.
    """
    archive, symbols = _ARCHIVE, "heddle_exports.o"
    yield f"lib64/{symbols}", exported_symbols(toolchain).read_bytes()
    needed = " ".join(toolchain.libraries)
    for name in ("libcudart_static.a", "libcudart.a"):
        yield f"lib64/{name}", os.fsencode(f'GROUP("{libraries / archive}" {needed})\n')
    for name in ("libcudart.so", "libcuda.so", "libnvToolsExt.so"):
        yield f"lib64/{name}", os.fsencode(f'GROUP("{libraries / symbols}" "{libraries / archive}" {needed})\n')
    for name in LINK_NAMES:
        files = " ".join(f'"{libraries / file}"' for file in (_LIBRARIES, archive))
        yield f"lib64/lib{name}{'.a' if name.endswith('_static') else '.so'}", os.fsencode(f"GROUP({files} {needed})\n")
    for name in ("libcudadevrt.a", "libculibos.a"):
        yield f"lib64/{name}", _EMPTY_ARCHIVE


def _name_the_archive(libraries: Path) -> None:
    """Apple's linker reads no scripts, and refuses an empty archive. So every name leads to the runtime itself."""
    absent = (name for part in PARTS if part.in_toolkit for name in part.libraries.split())
    for name in (*IN_THE_RUNTIME, *LINK_NAMES, *(name + kind for name in absent for kind in ("", "_static"))):
        if not (link := libraries / f"lib{name}.a").is_symlink():
            _replace(link, partial(os.symlink, _LIBRARIES if name in LINK_NAMES else _ARCHIVE))


def _absent_headers() -> Iterator[tuple[str, bytes]]:
    """With these a project configures, and only its targets that need an absent part fail, naming it."""
    for part in (part for part in PARTS if part.in_toolkit):
        for header in part.headers.split():
            if not (INCLUDE / header).exists():
                # After #error a compiler goes on, and buries the message. After a missing file it stops.
                yield f"include/{header}", f'#include "<{header}> is part of {part.phrase}"\n'.encode()


def _absent_libraries() -> Iterator[tuple[str, bytes]]:
    for part in (part for part in PARTS if part.in_toolkit):
        for name in part.libraries.split():
            script = f'ASSERT(0, "-l{name} is part of {part.phrase}");\n'.encode()
            yield f"lib64/lib{name}.so", script
            yield f"lib64/lib{name}_static.a", script


def _mirror(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        if not (link := folder / file.name).is_symlink():
            _replace(link, partial(os.symlink, file))


def _update(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        _replace(path, lambda draft: draft.write_bytes(content))


def _replace(path: Path, make: Callable[[Path], object]) -> None:
    make(draft := path.with_name(f".{path.name}-{os.getpid()}"))
    draft.replace(path)
