"""Carries out an nvcc command line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from heddle.compiler import linkers
from heddle.errors import HeddleError
from heddle.frontend.cuda.tools import host_toolchain
from heddle.launches import LaunchShapes
from heddle.processes import ToolError, tool_pool
from heddle.toolkit import absent, host_flags, link
from heddle.toolkit.cuda_source import CudaSource
from heddle.toolkit.files import Input, check_output, checked_inputs, discard_output, install
from heddle.toolkit.gemms import recover_gemms
from heddle.toolkit.host_source import HostSource
from heddle.toolkit.invocation import Invocation, Phase
from heddle.toolkit.make_rules import make_rule, rule_files
from heddle.toolkit.outputs import is_joint, output_names

if TYPE_CHECKING:
    from heddle.compiler.device_code import DeviceCode

Source = CudaSource | HostSource


def build(invocation: Invocation) -> list[str]:
    """Writes the outputs, and returns the files that they depend on."""
    inputs = checked_inputs(invocation)
    outputs = output_names(invocation, inputs)
    rules = rule_files(invocation, [item.path for item in inputs if item.language])
    for output in (*outputs, *rules):
        check_output(output, inputs)
    if _links_host_code(invocation):
        for name in invocation.libraries:
            absent.check_library(name, link.is_found(name, invocation))

    with _started(invocation, inputs) as job:
        for output in outputs:
            discard_output(output)
        products = job.products()
        # Rules first: an object that is newer than its sources must not be left with an old rule.
        for file, text in job.rules(rules).items():
            install(job.file(text), file)
        for product, output in zip(products, outputs, strict=True):
            install(product, output)
        headers = [path for source in job.sources.values() for path in source.dependencies()]
        return [*(item.path for item in inputs), *headers, *link.library_candidates(invocation)]


def main_commands(invocation: Invocation) -> list[list[str]]:
    """For a dry run: each source's compiler passes, and the link."""
    inputs = checked_inputs(invocation)
    output, *_ = output_names(invocation, inputs)
    with _started(invocation, inputs) as job:
        commands = [command for source in job.sources.values() for command in source.commands()]
        if _links_host_code(invocation):
            objects = [f"{Path(item.path).stem}.o" if item.language else item.path for item in inputs]
            commands.append(link.link_command(objects, invocation, job.toolchain, output))
        return commands


def device_ir(invocation: Invocation) -> tuple[str, LaunchShapes]:
    """The device code of the command line's one CUDA source, and the shapes it is launched with."""
    inputs = [item for item in checked_inputs(invocation) if item.language == "cu"]
    if len(inputs) != 1:
        raise HeddleError(f"expected one CUDA source, but got {len(inputs)}")
    with _started(invocation, inputs) as job:
        (code,) = job.device_code()
        return code.newest, code.launch_shapes()


def _links_host_code(invocation: Invocation) -> bool:
    return invocation.phase == Phase.LINK and not invocation.device_link_only


@contextmanager
def _started(invocation: Invocation, inputs: Sequence[Input]) -> Iterator[_Job]:
    with TemporaryDirectory(prefix="heddle-") as scratch, tool_pool() as pool:
        try:
            yield _Job(invocation, inputs, Path(scratch), pool)
        except ToolError as error:
            raise host_flags.explained(absent.explained(error)) from None


class _Job:
    """Makes a command line's products, in a scratch folder."""

    def __init__(self, invocation: Invocation, inputs: Sequence[Input], scratch: Path, pool: Executor) -> None:
        self._invocation = invocation
        self._inputs = inputs
        self._scratch = scratch
        self._pool = pool
        self._file_count = 0
        self.toolchain = host_toolchain(invocation.host_compiler)
        self.sources = {
            index: self._source(item.path, item.language) for index, item in enumerate(inputs) if item.language
        }

    def _source(self, path: str, language: str) -> Source:
        (scratch := self._fresh_path()).mkdir()
        if language == "cu":
            return CudaSource(path, self._invocation, self.toolchain, scratch)
        return HostSource(path, language, self._invocation, self.toolchain, scratch)

    def _fresh_path(self) -> Path:
        self._file_count += 1
        return self._scratch / str(self._file_count)

    def file(self, content: bytes) -> Path:
        (path := self._fresh_path()).write_bytes(content)
        return path

    def products(self) -> list[Path]:
        """One for each output."""
        phase = self._invocation.phase
        if phase <= Phase.PREPROCESS:
            texts = [source.preprocess(self._pool) for source in self.sources.values()]
            return [self.file(b"".join(texts if phase == Phase.PREPROCESS else map(self._rule, self.sources)))]
        if is_joint(self._invocation):
            return [self._joint_product()]
        if phase == Phase.COMPILE:
            return [self._one_object(parts) for parts in self._objects().values()]
        return [self._loadable(code) for code in self.device_code()]

    def rules(self, files: Sequence[str]) -> dict[str, bytes]:
        texts: dict[str, bytes] = defaultdict(bytes)
        for file, index in zip(files, self.sources, strict=False):
            texts[file] += self._rule(index)
        return texts

    def _rule(self, index: int) -> bytes:
        return make_rule(self._invocation, self._inputs[index].path, self.sources[index].dependencies())

    def device_code(self) -> list[DeviceCode]:
        return [source.device_code(self._pool) for source in self.sources.values() if isinstance(source, CudaSource)]

    def _loadable(self, code: DeviceCode) -> Path:
        return self.file((code.ptx if self._invocation.phase == Phase.PTX else code.fat_binary)(recover_gemms))

    def _objects(self) -> dict[int, list[Path]]:
        for source in self.sources.values():
            source.start(self._pool)
        return {index: source.finish() for index, source in self.sources.items()}

    def _one_object(self, parts: Sequence[Path]) -> Path:
        if len(parts) == 1:
            return parts[0]
        linkers.join_objects(parts, joined := parts[0].with_name("joined.o"), self.toolchain)
        return joined.rename(parts[0])

    def _joint_product(self) -> Path:
        invocation, product = self._invocation, self._fresh_path()
        compiled = self._objects()
        if invocation.phase == Phase.ARCHIVE:
            compiled = {index: [self._one_object(parts)] for index, parts in compiled.items()}
        objects = [path for i, item in enumerate(self._inputs) for path in compiled.get(i, [Path(item.path)])]
        if invocation.device_link_only:
            objects = [self._device_link([*objects, *link.static_libraries(invocation)])]
        if invocation.phase == Phase.ARCHIVE:
            linkers.archive(objects, product)
        elif invocation.device_link_only:
            return objects[0]
        else:
            from heddle.toolkit.object_files import may_hold_device_code

            files = [*objects, *link.static_libraries(invocation)]
            if invocation.implied_device_link and any(map(may_hold_device_code, files)):
                objects.append(self._device_link(files))
            if link.names_own_library(invocation):
                from heddle.toolkit.libraries.linking import carried_kernels

                objects.append(carried_kernels(files, invocation.device, self.toolchain))
            link.link(objects, invocation, self.toolchain, product)
        return product

    def _device_link(self, files: Sequence[Path]) -> Path:
        from heddle.toolkit.device_link import linked_modules, write_object

        modules = linked_modules(files, self._invocation.device)
        if self._invocation.phase >= Phase.COMPILE:
            write_object(modules, output := self._scratch / "device-link.o", self.toolchain)
            return output
        if len(modules) != 1:
            raise HeddleError("a loadable module needs inputs that were all compiled with -rdc=true and the same -ftz")
        return self._loadable(modules[0][0])
