"""`heddle build`: PTX, or a shared library and its C header."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from heddle import fatbin
from heddle.compiler.loadable import as_ptx_text, loadable_module
from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.host.dtypes import type_name
from heddle.language.types import SliceType, leaves
from heddle.paths import RUNTIME
from heddle.platforms import host_platform
from heddle.toolkit import driver
from heddle.toolkit.command_line import parse
from heddle.toolkit.files import check_output, install
from heddle.toolkit.python.c_interface import CInterface
from heddle.toolkit.python.modules import PythonModule, python_module
from heddle.toolkit.python.scripts import kernels_in


def export(path: str, output: str | None, wanted: Sequence[str], options: DeviceOptions) -> list[Path]:
    """Returns the files that it wrote."""
    shared = host_platform().shared_suffix
    target = Path(output or f"lib{Path(path).stem}{shared}")
    if target.suffix not in (".ptx", shared):
        raise HeddleError(f"the output's name must end in .ptx or {shared}, which says what to build")
    check_output(str(target), ())
    module = python_module(path, kernels_in(path, wanted), options)
    fat_binary = loadable_module(module.llvm_ir, options, lambda: module.launch_shapes)
    with TemporaryDirectory(prefix="heddle-") as folder:
        if target.suffix == ".ptx":
            (product := Path(folder, "module.ptx")).write_text(_ptx(module, fat_binary), "utf-8", "surrogateescape")
            products = {target: product}
        else:
            stem = target.stem.removeprefix("lib") or target.stem
            library, header = _library(CInterface(stem, module, fat_binary), Path(folder), target.name, options)
            products = {target: library, target.with_name(f"{stem}.h"): header}
            _keep_users_header(target.with_name(f"{stem}.h"), header)
        for place, product in products.items():
            install(product, str(place))
    return list(products)


def _library(interface: CInterface, folder: Path, name: str, options: DeviceOptions) -> tuple[Path, Path]:
    source, header, library = (folder / file for file in ("library.cpp", "library.h", "library.so"))
    source.write_text(interface.source())
    header.write_text(interface.header())
    invocation = parse(
        [str(source), "-std=c++17", "-O1", "-shared", "-Xcompiler", "-fPIC", "-o", str(library)], options
    )
    invocation.include_folders.append(str(RUNTIME))
    if host_platform().is_macos:
        invocation.linker_flags += ["-install_name", f"@rpath/{name}"]
    driver.build(invocation)
    return library, header


def _keep_users_header(place: Path, header: Path) -> None:
    if place.exists() and place.read_bytes()[:28] != header.read_bytes()[:28]:
        raise HeddleError(f"'{place}' was not written by `heddle build`, and would be replaced; choose another name")


def _ptx(module: PythonModule, fat_binary: bytes) -> str:
    """It starts with what a caller must pass."""
    lines = []
    for found, code in module.kernels:
        lines.append(f"{code.name} takes:")
        if captured := ", ".join(map(repr, leaves(found.specialisation.function))):
            lines.append(f"  what it captures: {captured}")
        for name, type in zip(found.kernel.signature.parameters, found.specialisation.arguments, strict=True):
            of = f" (an array of {type_name(type.element)})" if isinstance(type, SliceType) else ""
            lines.append(f"  {name}{of}: {', '.join(map(repr, leaves(type))) or 'nothing'}")
        lines.append(
            "  the fault record: pointer to 48 zeroed bytes, whose first word becomes the number of a failed check"
        )
        lines += [f"    {n}: line {site.location.line}: {site.message}" for n, site in enumerate(code.faults, 1)]
        lines.append(f"  Its launch must be: {', '.join(code.requirements) or 'of any shape'}.")
    preface = "".join(f"// {ascii(line)[1:-1]}\n" for line in lines)
    binary = fatbin.decode(fat_binary)
    images = tuple(replace(image, text=preface + image.text) for image in binary.ptx)
    return as_ptx_text(fatbin.encode(replace(binary, ptx=images)))
