"""Compiles one CUDA source.

    device pass --> LLVM IR --> device pipeline --> device object
    host pass ----> LLVM IR --> registration -----> host object

The rows run side by side. They meet only at link time, in the module's symbol.
"""

from __future__ import annotations

import sys
from concurrent.futures import Executor, Future
from pathlib import Path

from heddle.compiler.cache import digest
from heddle.compiler.prelude import prelude_arguments
from heddle.errors import HeddleError
from heddle.frontend.cuda import diagnostics
from heddle.frontend.cuda.arguments import Dialect
from heddle.frontend.cuda.dependencies import dependency_arguments, read_dependencies
from heddle.frontend.cuda.launch_shapes import find_launch_shapes
from heddle.frontend.cuda.registration import register_module
from heddle.frontend.cuda.retry import run_forgivingly
from heddle.frontend.cuda.tools import HostToolchain, clang
from heddle.launches import LaunchShapes
from heddle.processes import ToolError, run_tool
from heddle.toolkit import search_paths
from heddle.toolkit.invocation import Invocation

# The device pass reads host code too, so it needs the host flags that change a type or a predefined macro.
_WARNING_FLAGS = ("-W", "-w", "-pedantic")
_MEANING_FLAGS = (
    *("-fsigned-char", "-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct"),
    *("-fno-exceptions", "-fno-rtti", "-pthread"),
    *("-march=", "-msse", "-mssse", "-mavx", "-mfma", "-mf16c", "-mbmi", "-mpopcnt"),
)


class CudaSource:
    def __init__(self, path: str, invocation: Invocation, toolchain: HostToolchain, scratch: Path) -> None:
        for flag in invocation.host_flags:
            if flag.startswith("-fopenmp") and flag != "-fopenmp-simd":
                raise HeddleError(f"-Xcompiler {flag}: OpenMP in a CUDA source is not supported yet")
        self._path = path
        self._invocation = invocation
        self._scratch = scratch
        self._preprocessing = search_paths.preprocessing(invocation)
        self._dialect = Dialect(
            toolchain,
            architecture=invocation.device.architecture,
            standard=invocation.standard or "gnu++17",
            contract=invocation.device.contract,
            feature_macros=tuple(invocation.feature_macros),
        )
        # Link-time optimisation would need the system's linker to read clang's bitcode.
        self._host_flags = [flag for flag in invocation.host_flags if not flag.startswith("-flto")]
        settings = repr((self._preprocessing, invocation.device, self._host_flags))
        self._module_symbol = f"__heddle_module_{digest(str(Path(path).resolve()), Path(path).read_bytes(), settings)}"
        self._passes: list[Future[str]] = []

    def start(self, pool: Executor) -> None:
        self._passes = [pool.submit(self._device_pass), pool.submit(self._host_pass)]
        self._passes.append(pool.submit(self._compile_host))

    def finish(self) -> list[Path]:
        """Runs the device pipeline on this thread, and returns the host object and the device object."""
        # A slow import, which overlaps with clang's work.
        from heddle.compiler.pipeline import compile_device

        device_object = self._scratch / "device.o"
        try:
            if self._passes[0].exception() is None:
                llvm_ir, options = self._read("device.ll"), self._invocation.device
                code = compile_device(llvm_ir, options, self._module_symbol, self._launch_shapes)
                device_object.write_bytes(code)
        except HeddleError:
            self._report()
            raise
        self._report()
        return [self._host_object, device_object]

    def device_ir(self, pool: Executor) -> tuple[str, LaunchShapes]:
        """Runs clang's passes alone, and gives what the device pipeline would get."""
        self._passes = [pool.submit(self._device_pass), pool.submit(self._host_pass)]
        self._report()
        return self._read("device.ll"), self._launch_shapes()

    def _launch_shapes(self) -> LaunchShapes:
        return {} if self._passes[1].exception() else find_launch_shapes(self._read("host.ll"))

    def dependencies(self) -> list[str]:
        return [path for side in ("device", "host") for path in read_dependencies(self._scratch / f"{side}.d")]

    @property
    def _host_object(self) -> Path:
        # The linker's messages show this name.
        return self._scratch / f"{Path(self._path).name}.o"

    def _device_pass(self) -> str:
        flags = [flag for flag in self._host_flags if flag.startswith(_MEANING_FLAGS)]
        silencers = [flag for flag in self._host_flags if flag.startswith(("-Wno-", "-w"))]
        return self._run_pass("device", [*self._dialect.device_pass(), *flags], silencers)

    def _host_pass(self) -> str:
        warnings = [flag for flag in self._host_flags if flag.startswith(_WARNING_FLAGS)]
        return self._run_pass("host", [*self._dialect.host_pass(), *self._host_code_flags], warnings)

    def _compile_host(self) -> str:
        if self._passes[1].exception():
            return ""
        registered = self._scratch / "registered.ll"
        registered.write_text(register_module(self._read("host.ll"), self._module_symbol), "latin-1")
        return run_tool([*clang(), *self._host_code_flags, "-w", "-c", registered, "-o", self._host_object])

    @property
    def _host_code_flags(self) -> list[str]:
        return [flag for flag in self._host_flags if not flag.startswith(_WARNING_FLAGS)]

    def _run_pass(self, side: str, command: list[str], warnings: list[str]) -> str:
        arguments = [
            *prelude_arguments(command, self._preprocessing),
            *self._preprocessing.arguments(),
            *warnings,
            *self._invocation.warning_flags,
            *(["-fcolor-diagnostics"] if sys.stderr.isatty() else []),
            *dependency_arguments(self._scratch / f"{side}.d"),
            *(self._path, "-o", str(self._scratch / f"{side}.ll")),
        ]
        return run_forgivingly([*command, *arguments], self._scratch / side)

    def _read(self, name: str) -> str:
        # Only a comment with the file's name can be anything but ASCII.
        return (self._scratch / name).read_text("latin-1")

    def _report(self) -> None:
        """Waits for clang, and shows its warnings or raises its errors."""
        outputs, failed = [], False
        for job in self._passes:
            try:
                outputs.append(job.result())
            except ToolError as error:
                outputs.append(str(error))
                failed = True
        text = diagnostics.merge(outputs)
        if failed:
            raise ToolError(text)
        if text:
            print(text, file=sys.stderr)
