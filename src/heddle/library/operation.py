"""Builds an operation: kernels for each kind of device, and the plan that launches them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from heddle import fatbin
from heddle.backend.cpu.target import resolve
from heddle.compiler import cache
from heddle.compiler.kernel_keys import spell
from heddle.compiler.options import DeviceOptions
from heddle.compiler.python_kernels import Specialisation, build_key, compiling
from heddle.errors import CompileError, Location
from heddle.fatbin.plans import Operand, PlanBuilder, Term
from heddle.host.binding import Binding
from heddle.host.python_kernel import Kernel
from heddle.language.annotations import field_names
from heddle.language.faults import FaultSite
from heddle.language.scalars import Scalar
from heddle.language.types import SliceType, StructType, Type, constant

LARGEST_EXTENT = 2**31 - 4096
"""Sizes stay below it, so that a kernel can round one up to its tiles in 32 bits."""


class Passed(NamedTuple):
    """An argument of a kernel that the plan works out. Anything else in a kernel's arguments is a constant."""

    type: Type
    leaves: tuple[Operand, ...]


def number(value: Operand, scalar: Scalar) -> Any:
    return Passed(scalar, (value,))


def pointer(address: Operand, element: Scalar) -> Any:
    return Passed(SliceType(element, "raw", 0), (address,))


def mapped(tensor_map: Term, element: Scalar) -> Any:
    return Passed(SliceType(element, "tensor_map", 0), (tensor_map,))


def register_sums(options: DeviceOptions) -> int:
    """How many float32 sums a lane can keep, with as many registers again for their terms."""
    return 2 if "cpu" in options.targets and resolve(options.cpu).vector_bytes < 64 else 8


class BuiltOperation(NamedTuple):
    key: str
    fat_binary: bytes
    faults: tuple[FaultSite, ...]
    """Of all its kernels, which share one record."""


class Operation:
    def __init__(self, name: str, linked: str = "") -> None:
        """`linked` is LLVM IR that defines functions which the kernels call."""
        self._linked = linked
        self.plan = PlanBuilder(name)
        self._kernels: dict[str, Specialisation] = {}
        self._images: dict[DeviceOptions, list[str]] = defaultdict(list)

    def launch(
        self,
        when: Term,
        images: Collection[DeviceOptions],
        kernel: Kernel,
        shape: tuple[Operand, int, int],
        arguments: Sequence[object],
        record: Term,
        attributes: Mapping[str, object] | None = None,
        may_start_early: bool = False,
    ) -> None:
        """The kernel is compiled into each of `images`. `shape` is the blocks, the threads and the shared bytes.

        One that may start early must run `griddepcontrol.wait` in every thread before it touches global memory.
        """
        settings = {"nvvm.maxntid": shape[1], **(attributes or {})}
        types = tuple(map(_type_of, arguments))
        version = Specialisation(kernel.describe(Binding()), types, tuple((k, str(v)) for k, v in settings.items()))
        names = (name for name, known in self._kernels.items() if spell(known) == spell(version))
        name = next(names, f"{kernel.name}_{len(self._kernels)}")
        self._kernels[name] = version
        for image in images:
            self._images[image] += [name] * (name not in self._images[image])
        self.plan.launch(when, name, *shape, [*_leaves_of(tuple(arguments)), record], may_start_early)

    def build(self) -> BuiltOperation:
        plan = self.plan.finished()
        images = (build_key(options, *names) for options, names in self._images.items())
        key = cache.digest(repr(plan), self._linked, spell(tuple(self._kernels.values())), *images)
        if not (folder := cache.find("operations", key)):
            try:
                with compiling():
                    folder = cache.entry("operations", key, self._fill)
            except CompileError as error:
                raise error.with_traceback(None) from None
        faults = (
            FaultSite(Location(*place), text) for place, text in json.loads((folder / "faults.json").read_bytes())
        )
        return BuiltOperation(key, (folder / "module.fatbin").read_bytes(), tuple(faults))

    def _fill(self, folder: Path) -> None:
        from heddle.compiler.device_link import link_llvm
        from heddle.compiler.loadable import loadable_module

        faults: tuple[FaultSite, ...] = ()
        texts = {}
        for name, version in self._kernels.items():
            code = version.lower(name, faults)
            texts[name], faults = code.llvm_ir, code.faults
        whole = fatbin.FatBinary(plans=(self.plan.finished(),))
        for options, names in self._images.items():
            llvm_ir = link_llvm([*(texts[name] for name in names), *filter(None, [self._linked])], options.architecture)
            part = fatbin.decode(loadable_module(llvm_ir, options, lambda: dict.fromkeys(texts, ((32, 1),))))
            kernels = tuple(dict.fromkeys(whole.kernels + part.kernels))
            whole = replace(whole, kernels=kernels, ptx=whole.ptx + part.ptx, cpu=whole.cpu or part.cpu)
            whole = replace(whole, shaders=whole.shaders + part.shaders)
        (folder / "module.fatbin").write_bytes(fatbin.encode(whole))
        (folder / "faults.json").write_text(json.dumps(faults))


def _type_of(argument: object) -> Type:
    if isinstance(argument, Passed):
        return argument.type
    if isinstance(argument, tuple):
        names = field_names(type(argument)) or ("",) * len(argument)
        return StructType(type(argument), names, tuple(map(_type_of, argument)))
    return constant(argument)


def _leaves_of(argument: object) -> Iterator[Operand]:
    if isinstance(argument, Passed):
        yield from argument.leaves
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _leaves_of(item)
