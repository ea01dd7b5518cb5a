"""Builds CUDA C++ that a Python program holds as text into a loadable module, through the cache.

clang's output is cached apart from what is built of it, so that a machine without clang can build for its own card.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from heddle.compiler import cache
from heddle.compiler.installation import fingerprints
from heddle.compiler.options import DeviceOptions
from heddle.compiler.python_kernels import build_key, compiling
from heddle.errors import CompileError, Location
from heddle.frontend.cuda.kernel_types import KernelSignature, ParameterType, kernel_signatures
from heddle.paths import PACKAGE
from heddle.processes import result_of

_NAME = "source.cu"


class CudaText(NamedTuple):
    source: str
    macros: tuple[str, ...]
    """As `-DNAME=VALUE`."""
    include_folders: tuple[str, ...]
    standard: str


class ParsedText(NamedTuple):
    folder: Path
    kernels: list[KernelSignature]
    warnings: str


def parsed_text(text: CudaText, options: DeviceOptions) -> ParsedText:
    key = cache.digest(fingerprints().compiler, ascii((text, options.architecture, options.specific, options.contract)))
    if not (folder := cache.find_tracked("cuda-text", key)):
        with compiling():
            folder = cache.tracked_entry("cuda-text", key, lambda draft: _run_clang(text, options, draft))
    kernels, warnings = json.loads((folder / "kernels.json").read_bytes())
    signatures = [
        KernelSignature(name, symbol, tuple(ParameterType(*parameter) for parameter in parameters), prints)
        for name, symbol, parameters, prints in kernels
    ]
    return ParsedText(folder, signatures, warnings)


def built_text(parsed: ParsedText, options: DeviceOptions) -> bytes:
    """A fat binary."""
    return built_module_of((parsed.folder / "device.ll").read_text("latin-1"), options)


def built_module_of(llvm_ir: str, options: DeviceOptions) -> bytes:
    def fill(folder: Path) -> None:
        from heddle.compiler.loadable import loadable_module

        (folder / "module.fatbin").write_bytes(loadable_module(llvm_ir, options))

    key = build_key(options, llvm_ir)
    if not (folder := cache.find("cuda-modules", key)):
        with compiling():
            folder = cache.entry("cuda-modules", key, fill)
    return (folder / "module.fatbin").read_bytes()


def _run_clang(text: CudaText, options: DeviceOptions, folder: Path) -> Sequence[str]:
    """Returns the user's headers that it read."""
    from tempfile import TemporaryDirectory

    from heddle.compiler.prelude import prelude_arguments
    from heddle.frontend.cuda.annotations import apply_marks
    from heddle.frontend.cuda.arguments import Dialect, Preprocessing, architecture_list
    from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
    from heddle.frontend.cuda.retry import run_forgivingly
    from heddle.frontend.cuda.static_variables import expose_static_variables
    from heddle.frontend.cuda.texture_references import lower_references
    from heddle.frontend.cuda.tools import host_toolchain
    from heddle.processes import ToolError, tool_pool

    architectures = (architecture_list(options.architecture),)
    command = Dialect(
        host_toolchain(), options.architecture, text.standard, options.contract, architectures, options.specific
    )
    preprocessing = Preprocessing(text.macros, text.include_folders)
    prelude = prelude_arguments(command.device_pass(), preprocessing)
    with TemporaryDirectory(prefix="heddle-") as scratch, tool_pool() as pool:
        source = Path(scratch, _NAME)
        source.write_text(text.source, "utf-8", "surrogateescape")

        def run(name: str, *flags: str) -> tuple[str, str]:
            output, rule = Path(scratch, f"{name}.ll"), Path(scratch, f"{name}.d")
            words = [*command.device_pass(), *prelude, *preprocessing.arguments(), *flags]
            words += [f"-ffile-prefix-map={scratch}/=", *dependency_arguments(rule, system_headers=False)]
            said = run_forgivingly([*words, str(source), "-o", str(output)], Path(scratch, name), rule)
            return output.read_text("latin-1"), said.replace(f"{scratch}/", "")

        # Only full debug information has the parameters' types, and the pipeline has no use for it.
        with_types = pool.submit(run, "types", "-Xclang", "-debug-info-kind=standalone")
        try:
            llvm_ir, warnings = run("device")
            kernels = kernel_signatures(result_of(with_types)[0])
        except ToolError as error:
            raise ClangError(str(error).replace(f"{scratch}/", "")) from None
        (folder / "device.ll").write_text(expose_static_variables(lower_references(apply_marks(llvm_ir))), "latin-1")
        (folder / "kernels.json").write_text(json.dumps([kernels, warnings]))
        read = map(os.path.abspath, read_dependencies(Path(scratch, "device.d")))
        return [path for path in read if not path.startswith((scratch, str(PACKAGE), str(cache.root())))]


class ClangError(CompileError):
    """clang's own words already have the line and the caret."""

    def __init__(self, message: str, *_: object) -> None:
        from heddle.frontend.cuda import diagnostics

        errors = (finding.remark for finding in diagnostics.parse(message) if finding.remark.kind == "error")
        super().__init__(message, next((Location(*error.places[0]) for error in errors), None))

    def __str__(self) -> str:
        return self.message
