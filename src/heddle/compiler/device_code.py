"""Device code for one or two architectures, and the products that are made of it.

The highest architecture is built for every target. The lowest is built once more, as PTX alone, so that the
result loads on each card that the command line lists.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from heddle import fatbin
from heddle.compiler.device_library import device_library
from heddle.compiler.options import DeviceOptions
from heddle.compiler.pipeline import Recoverer, compile_device, dump_stage, recover_nothing
from heddle.compiler.side_process import side_process
from heddle.errors import HeddleError
from heddle.frontend.cuda.static_variables import expose_static_variables
from heddle.launches import LaunchShapes


@dataclass(frozen=True)
class DeviceCode:
    llvm_ir: Mapping[int, str]
    """By architecture."""
    options: DeviceOptions
    launch_shapes: Callable[[], LaunchShapes]

    @property
    def newest(self) -> str:
        return self.llvm_ir[self.options.architecture]

    def object(self, module_symbol: str, recoverer: Recoverer = recover_nothing) -> bytes:
        with self._older_ptx() as older:
            return compile_device(self.newest, self.options, module_symbol, self.launch_shapes, older, recoverer)

    def fat_binary(self, recoverer: Recoverer = recover_nothing) -> bytes:
        from heddle.compiler.loadable import loadable_module

        code = replace(self, llvm_ir={number: expose_static_variables(text) for number, text in self.llvm_ir.items()})
        with code._older_ptx() as older:
            binary = fatbin.decode(loadable_module(code.newest, self.options, self.launch_shapes, recoverer))
            return fatbin.encode(replace(binary, ptx=(*binary.ptx, *older())))

    def ptx(self, recoverer: Recoverer = recover_nothing) -> bytes:
        from heddle.compiler.loadable import as_ptx_text

        options = replace(self.options, targets=tuple(sorted({*self.options.targets, "cuda"})))
        return as_ptx_text(replace(self, options=options).fat_binary(recoverer)).encode("utf-8", "surrogateescape")

    @contextmanager
    def _older_ptx(self) -> Iterator[Callable[[], Sequence[fatbin.PtxImage]]]:
        oldest = min(self.llvm_ir)
        if oldest == self.options.architecture or "cuda" not in self.options.targets:
            yield tuple
            return
        device_library("ptx")  # The side process must take no lock.
        options = replace(self.options, architecture=oldest, specific=False)
        with side_process(lambda: dump_stage(self.llvm_ir[oldest], options, "ptx")) as ptx:

            def images() -> list[fatbin.PtxImage]:
                try:
                    return [fatbin.PtxImage(oldest, ptx())]
                except HeddleError as error:
                    warn_of_older_cards(oldest, self.options.architecture, error)
                    return []

            yield images


def warn_of_older_cards(oldest: int, newest: int, cause: HeddleError) -> None:
    """Build files list many cards as a matter of course, and the others should not lose by one."""
    lines = str(cause).splitlines()
    reason = next((line for line in lines if "error" in line.lower()), lines[0]).replace("error: ", "")
    print(
        f"heddle: warning: this code does not build for sm_{oldest}, so it needs the CPU or sm_{newest}: {reason}",
        file=sys.stderr,
    )
