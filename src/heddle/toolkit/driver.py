"""Carries out an nvcc command line."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import HostToolchain, host_toolchain
from heddle.launches import LaunchShapes
from heddle.processes import tool_pool
from heddle.toolkit.cuda_source import CudaSource
from heddle.toolkit.files import Input, check_output, checked_inputs, discard_output, install
from heddle.toolkit.host_source import HostSource
from heddle.toolkit.invocation import Invocation
from heddle.toolkit.link import check_libraries, join_objects, library_candidates, link

Source = CudaSource | HostSource


def build(invocation: Invocation) -> list[str]:
    """Writes the outputs, and returns the files that they depend on."""
    inputs = checked_inputs(invocation)
    outputs = _outputs(invocation, inputs)
    for output in outputs:
        check_output(output, inputs)
    if not invocation.compile_only:
        check_libraries(invocation)
    toolchain = host_toolchain(invocation.host_compiler)

    with TemporaryDirectory(prefix="heddle-") as temporary, tool_pool() as pool:
        scratch = Path(temporary)
        sources = {
            index: _source(item.path, item.language, invocation, toolchain, scratch / str(index))
            for index, item in enumerate(inputs)
            if item.language
        }
        for output in outputs:
            discard_output(output)
        for source in sources.values():
            source.start(pool)
        objects = {index: source.finish() for index, source in sources.items()}

        products = [scratch / f"output-{index}" for index in range(len(outputs))]
        if invocation.compile_only:
            for parts, product in zip(objects.values(), products, strict=True):
                if len(parts) == 1:
                    parts[0].rename(product)
                else:
                    join_objects(parts, product)
        else:
            in_order = [path for i, item in enumerate(inputs) for path in objects.get(i, [Path(item.path)])]
            link(in_order, invocation, toolchain, products[0])
        for product, output in zip(products, outputs, strict=True):
            install(product, output)

        headers = [path for source in sources.values() for path in source.dependencies()]
        return [*(item.path for item in inputs), *headers, *library_candidates(invocation)]


def device_ir(invocation: Invocation) -> tuple[str, LaunchShapes]:
    """The device code of the command line's one CUDA source, and the shapes it is launched with."""
    paths = [item.path for item in checked_inputs(invocation) if item.language == "cu"]
    if len(paths) != 1:
        raise HeddleError(f"expected one CUDA source, but got {len(paths)}")
    toolchain = host_toolchain(invocation.host_compiler)
    with TemporaryDirectory(prefix="heddle-") as temporary, tool_pool() as pool:
        return CudaSource(paths[0], invocation, toolchain, Path(temporary)).device_ir(pool)


def _outputs(invocation: Invocation, inputs: Sequence[Input]) -> list[str]:
    if not invocation.compile_only:
        return [invocation.output or "a.out"]
    names = [f"{Path(item.path).stem}.o" for item in inputs if item.language]
    if not names:
        raise HeddleError("-c needs a source to compile")
    if invocation.output:
        if len(names) > 1:
            raise HeddleError("-c with -o takes one source, since each gives an object of its own")
        return [invocation.output]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise HeddleError(f"two sources would both be compiled to '{twice}'; compile them one at a time")
    return names


def _source(path: str, language: str, invocation: Invocation, toolchain: HostToolchain, scratch: Path) -> Source:
    scratch.mkdir()
    if language == "cu":
        return CudaSource(path, invocation, toolchain, scratch)
    return HostSource(path, language, invocation, toolchain, scratch)
