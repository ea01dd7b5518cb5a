"""The entry of a kernel: its parameters, and what a launch must know."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heddle.errors import Location
from heddle.frontend.python import calls
from heddle.frontend.python.checks import end_thread, prepare_to_defer, write_failures
from heddle.frontend.python.context import Context, Unreachable
from heddle.frontend.python.conversions import convert
from heddle.frontend.python.emitter import Emitter
from heddle.frontend.python.outside import receive, receive_function
from heddle.frontend.python.syntax import locate, parameters_of
from heddle.frontend.python.values import NONE, Number, llvm_type
from heddle.language.faults import FaultSite
from heddle.language.marks import Level, Requirement
from heddle.language.scalars import BOOL, I32, U8, Scalar
from heddle.language.types import FunctionType, SliceType, Type

_BY_VALUE = ' readonly byval([128 x i8]) align 64 "nvvm.grid_constant"'
_RESERVED = ("vprintf", "malloc", "free", "memcpy", "memmove", "memset", "WARP_SZ")


class KernelCode(NamedTuple):
    name: str
    llvm_ir: str
    requirements: Mapping[Requirement, str]
    """Each with why, as in "`out` is written through a thread's index at app.py:7"."""
    faults: tuple[FaultSite, ...]


def lower_kernel(
    function: FunctionType,
    arguments: Sequence[Type],
    attributes: Mapping[str, str] | None = None,
    name: str = "",
    earlier_faults: Sequence[FaultSite] = (),
    describes_variables: bool = False,
) -> KernelCode:
    """The parameters are the leaves of `function`, then of each argument, then the fault record. A bool is a byte.

    `attributes` are LLVM's, such as `nvvm.maxntid`. Kernels that share a record number their faults in one list.
    """
    code = function.code
    name = _symbol(name or code.co_name)
    context = Context(
        Emitter(name, Location(code.co_filename, code.co_firstlineno, 1), describes_variables), calls.call
    )
    context.sites = {site: number for number, site in enumerate(earlier_faults, 1)}
    prepare_to_defer(context)
    parameters: list[str] = []

    def parameter(type: Scalar, view: SliceType | None) -> Number:
        held = Number(f"%p{len(parameters)}", U8 if type is BOOL else type, Level.BLOCK)
        # The launch refuses an output that overlaps an input. On outputs, `noalias` would move accesses over barriers.
        promise = " noalias readonly" if view and view.access == "read" else ""
        promise = " range(i32 0, -2147483648)" if view and type is I32 else promise
        promise = _BY_VALUE if view and view.access == "tensor_map" else promise
        parameters.append(f"{llvm_type(held.type)}{promise} {held.ref}")
        return convert(context, held, type)

    closure = receive_function(function, parameter)
    context.out.location = locate(closure.node, closure.file)
    names = [arg.arg for arg in parameters_of(closure.node)]
    given = {name: receive(type, name, parameter) for name, type in zip(names, arguments, strict=False)}
    try:
        if calls.inline(context, closure, given) != NONE:
            raise context.error("a kernel cannot return a value", "write it to an `hd.DisjointSlice`")
        end_thread(context)
    except Unreachable:
        pass
    except RecursionError:
        raise context.error("this kernel nests too deeply", "give some of its parts names") from None
    write_failures(context, "%record")
    settings = " ".join(f'"{key}"="{value}"' for key, value in (attributes or {}).items())
    text = context.out.module([*parameters, "ptr %record"], f"convergent nounwind {settings}")
    return KernelCode(name, text, context.requirements, tuple(context.sites))


def _symbol(name: str) -> str:
    """PTX's names are ASCII, and a few are taken."""
    symbol = re.sub(r"[^A-Za-z0-9_]", "_", name.strip("<>"))
    return f"kernel_{symbol}" if symbol.startswith("_") or symbol in _RESERVED else symbol
