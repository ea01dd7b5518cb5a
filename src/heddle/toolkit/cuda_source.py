"""Compiles one CUDA source.

    device pass --> LLVM IR --> device pipeline --> device object
    host pass ----> LLVM IR --> registration -----> host object

The rows run side by side. They meet only at link time, in the module's symbol. Relocatable code stops short of
the pipeline: its LLVM IR goes into the host object, and the device link defines that symbol.
"""

from __future__ import annotations

import os
import re
import sys
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from heddle.compiler.cache import digest
from heddle.compiler.prelude import prelude_arguments
from heddle.errors import HeddleError
from heddle.frontend.cuda import diagnostics
from heddle.frontend.cuda.annotations import apply_marks
from heddle.frontend.cuda.arguments import PRELUDE, Dialect, architecture_list, include_first
from heddle.frontend.cuda.constant_shadows import KEEP_CONSTANTS, fill_constant_shadows
from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
from heddle.frontend.cuda.device_lines import device_lines
from heddle.frontend.cuda.launch_shapes import find_launch_shapes
from heddle.frontend.cuda.layouts import layout_warnings
from heddle.frontend.cuda.registration import (
    RELOCATABLE_FLAGS,
    carry_file,
    forget_host_uses,
    name_stubs_after_kernels,
    register_module,
    unify_static_variables,
    unit_arguments,
)
from heddle.frontend.cuda.retry import run_forgivingly
from heddle.frontend.cuda.texture_references import lower_references, name_static_references
from heddle.frontend.cuda.tools import HostToolchain, clang
from heddle.launches import LaunchShapes
from heddle.processes import ToolError, result_of, run_tool
from heddle.toolkit import host_flags, openmp, search_paths
from heddle.toolkit.absent import check_calls
from heddle.toolkit.gemms import recover_gemms
from heddle.toolkit.invocation import Invocation

if TYPE_CHECKING:  # What is needed only after clang is imported while it runs.
    from heddle.compiler.device_code import DeviceCode

# Heddle's headers need C++11, which builds nearly all that is older.
_TOO_OLD = re.compile(r"\+\+(98|03)$")


class CudaSource:
    def __init__(self, path: str, invocation: Invocation, toolchain: HostToolchain, scratch: Path) -> None:
        self._path = path
        self._invocation = invocation
        self._toolchain = toolchain
        self._scratch = scratch
        self._flags = host_flags.for_cuda_source(invocation.host_flags, invocation.warning_flags)
        self._newest = invocation.device.architecture
        for_cards = invocation.architectures if "cuda" in invocation.device.targets else []
        self._oldest = min([self._newest, *(number for number, _ in for_cards)])
        self._preprocessing = search_paths.for_cuda_source(invocation, toolchain)
        self._dialect = Dialect(
            toolchain,
            architecture=invocation.device.architecture,
            specific=invocation.device.specific,
            standard=_TOO_OLD.sub("++11", invocation.standard or "gnu++17"),
            contract=invocation.device.contract,
            describes_variables=not invocation.device.is_optimised,
            feature_macros=(
                architecture_list(self._oldest, self._newest),
                *invocation.feature_macros,
                *(RELOCATABLE_FLAGS if invocation.relocatable else ()),
            ),
        )
        # One source may be compiled many times for one program. In another folder, `-I.` finds other headers.
        settings = repr((self._preprocessing, invocation.device, self._flags, self._dialect, os.getcwd()))
        self._identity = digest(str(Path(path).resolve()), Path(path).read_bytes(), settings)
        self._passes: dict[str, Future[str]] = {}
        self._older_pass: Future[str] | None = None

    def commands(self) -> list[list[str]]:
        return [self._with_source(side, include_first(PRELUDE), f"{side}.ll") for side in ("device", "host")]

    def preprocess(self, pool: Executor) -> bytes:
        """The text that the device pass sees, as under nvcc. The host pass runs for the sake of its dependencies."""
        for side in ("device", "host"):
            self._passes[side] = pool.submit(self._run_preprocessor, side)
        self._report()
        return (self._scratch / "device.ii").read_bytes()

    def start(self, pool: Executor) -> None:
        if self._flags.asks_for_coverage:
            print(f"{self._path}: warning: Heddle records no coverage or profile of a CUDA source", file=sys.stderr)
        self._start_passes(pool)
        if not self._invocation.relocatable:
            self._passes["object"] = pool.submit(self._compile_host)

    def finish(self) -> list[Path]:
        """Runs the device pipeline on this thread, and returns the objects."""
        if self._invocation.relocatable:
            self._report()
            sys.stderr.write(self._compile_host())
            return self._host_objects()
        # A slow import, which overlaps with clang's work.
        import heddle.compiler.pipeline  # noqa: F401

        device_object = self._scratch / "device.o"
        try:
            if self._passes["device"].exception() is None:
                device_object.write_bytes(self._device_code().object(self._module_symbol, recover_gemms))
        except HeddleError:
            self._report()
            raise
        self._report()
        return [*self._host_objects(), device_object]

    def device_code(self, pool: Executor) -> DeviceCode:
        """Runs clang's passes alone, and gives what the device pipeline would get."""
        self._start_passes(pool)
        self._report()
        return self._device_code()

    def dependencies(self) -> list[str]:
        rules = map(self._rule, ("device", "host", "older"))
        return [path for rule in rules if rule.exists() for path in read_dependencies(rule)]

    def _start_passes(self, pool: Executor) -> None:
        self._passes = {side: pool.submit(self._run_pass, side) for side in ("device", "host")}
        if self._oldest < self._newest:
            self._older_pass = pool.submit(self._run_pass, "older")

    def _device_code(self) -> DeviceCode:
        from heddle.compiler.device_code import DeviceCode, warn_of_older_cards

        llvm_ir = {self._newest: self._device_ir("device")}
        if self._older_pass:
            try:
                result_of(self._older_pass)
                llvm_ir[self._oldest] = self._device_ir("older")
            except ToolError as error:
                warn_of_older_cards(self._oldest, self._newest, error)
        unit = self._identity if self._invocation.relocatable else ""
        llvm_ir = {architecture: lower_references(text, unit) for architecture, text in llvm_ir.items()}
        return DeviceCode(llvm_ir, self._invocation.device, self._launch_shapes)

    def _device_ir(self, side: str) -> str:
        text = self._read(f"{side}.ll")
        return forget_host_uses(unify_static_variables(text)) if self._invocation.relocatable else text

    def _launch_shapes(self) -> LaunchShapes:
        return {} if self._passes["host"].exception() else find_launch_shapes(self._read("host.ll"))

    def _with_device_code(self, host_ir: str) -> str:
        from heddle.compiler.device_link import settings_of
        from heddle.fatbin.relocatable import OBJECT_SECTION, Unit, encode_unit

        code = self._device_code()
        unit = Unit(self._path, self._module_symbol, settings_of(code.options), code.launch_shapes(), code.llvm_ir)
        (carried := self._scratch / "unit").write_bytes(encode_unit(unit))
        return carry_file(host_ir, OBJECT_SECTION, os.fsencode(carried))

    @property
    def _module_symbol(self) -> str:
        if not self._invocation.relocatable:
            return f"__heddle_module_{self._identity}"
        # If the device link is forgotten, this name is all that the host's linker can say.
        stem = re.sub(r"\W", "_", Path(self._path).name, flags=re.ASCII)
        return f"__heddle_run_nvcc_dlink_on_{stem}_{self._identity}"

    @property
    def _host_object(self) -> Path:
        # The linker's messages show this name.
        return self._scratch / f"{Path(self._path).name}.o"

    def _host_objects(self) -> list[Path]:
        bridge = openmp.bridge_objects(self._path, self._read("host.ll"), self._toolchain) if self._flags.openmp else []
        return [self._host_object, *bridge]

    def _compile_host(self) -> str:
        if self._passes["host"].exception():
            return ""
        host_ir = register_module(self._read("host.ll"), self._module_symbol)
        check_calls(host_ir, str(self._path))
        host_ir = fill_constant_shadows(name_stubs_after_kernels(host_ir), self._device_constants)
        if self._flags.openmp:
            host_ir = openmp.with_gcc_locks(host_ir)
        if self._invocation.relocatable:
            host_ir = self._with_device_code(name_static_references(host_ir, self._identity))
        (registered := self._scratch / "registered.ll").write_text(host_ir, "latin-1")
        said = run_tool([*clang(), *self._flags.host_code, "-w", "-c", registered, "-o", self._host_object])
        is_compared = "-w" not in self._flags.device_messages.flags and not self._passes["device"].exception()
        return said + (layout_warnings(host_ir, self._read("device.ll"), self._path) if is_compared else "")

    def _command(self, side: str) -> list[str]:
        if side == "host":
            return [*self._dialect.host_pass(), *self._flags.host_code]
        dialect = (
            replace(self._dialect, architecture=self._oldest, specific=False) if side == "older" else self._dialect
        )
        return [*dialect.device_pass(), *self._flags.device_code]

    def _with_source(self, side: str, prelude: list[str], output: str) -> list[str]:
        return [
            *self._command(side),
            *prelude,
            *self._preprocessing.arguments(),
            *(unit_arguments(self._identity) if self._invocation.relocatable else []),
            *self._messages(side).flags,
            *(["-fcolor-diagnostics"] if sys.stderr.isatty() else []),
            *dependency_arguments(self._rule(side), self._invocation.rules.system_headers),
            *(self._path, "-o", str(self._scratch / output)),
        ]

    def _device_constants(self) -> str:
        self._run_pass("constants", KEEP_CONSTANTS)
        return self._read("constants.ll")

    def _run_pass(self, side: str, *flags: str) -> str:
        prelude = prelude_arguments(self._command(side), self._preprocessing)
        command = self._with_source(side, [*prelude, *flags], f"{side}.ll")
        warnings = run_forgivingly(command, self._scratch / side, self._rule(side))
        messages = self._messages(side)
        if warnings and side == "host" and messages != self._flags.device_messages:
            self._run_preprocessor(side)
            warnings = diagnostics.without_lines(warnings, device_lines((self._scratch / "host.ii").read_bytes()))
        if errors := diagnostics.as_errors(warnings, messages.fatal):
            raise ToolError(errors)
        return warnings

    def _run_preprocessor(self, side: str) -> str:
        return run_tool(self._with_source(side, ["-E", *include_first(PRELUDE)], f"{side}.ii"))

    def _rule(self, side: str) -> Path:
        return self._scratch / f"{side}.d"

    def _messages(self, side: str) -> host_flags.Messages:
        return self._flags.host_messages if side == "host" else self._flags.device_messages

    def _read(self, name: str) -> str:
        # Only a comment with the file's name can be anything but ASCII.
        return apply_marks((self._scratch / name).read_text("latin-1"))

    def _report(self) -> None:
        """Waits for clang, and shows its warnings or raises its errors."""
        outputs, failed = [], False
        for job in self._passes.values():
            try:
                outputs.append(result_of(job))
            except ToolError as error:
                outputs.append(str(error))
                failed = True
        text = diagnostics.merge(outputs)
        if failed:
            raise ToolError(text)
        if text:
            print(text, file=sys.stderr)
