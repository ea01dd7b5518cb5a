"""What a link needs for the libraries that it names."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from heddle.compiler.options import DeviceOptions
from heddle.frontend.cuda.tools import HostToolchain
from heddle.toolkit.libraries.archive import carrier
from heddle.toolkit.libraries.modules import built_modules, library_options, needed_modules
from heddle.toolkit.object_files import read_objects


def carried_kernels(files: Sequence[Path], options: DeviceOptions, toolchain: HostToolchain) -> Path:
    """An object with the kernels that these objects and archives may launch, so that the program needs no Heddle."""
    called = {name for file in files for each in read_objects(file) for name in each.undefined}
    return carrier(built_modules(needed_modules(called), library_options(options)), toolchain)
