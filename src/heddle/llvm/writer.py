"""Writes Heddle IR as LLVM IR.

It expects ops that LLVM has: a back end first lowers the thread's ops, and the ones that are total in Heddle IR
but not in LLVM (see `passes/totality.py`).
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from heddle.errors import InternalError
from heddle.ir.cfg import reverse_postorder
from heddle.ir.nodes import Block, Const, Function, Instr, Module, Symbol, Undef, Value, Variable, to_signed
from heddle.ir.ops import OPS
from heddle.ir.types import F32, F64, I1, I32, VOID, Type
from heddle.llvm.debug_info import DebugInfo
from heddle.llvm.line_table import LineTable
from heddle.llvm.syntax import quote

ALIAS = "alias:"
"""A variable's flag that starts so gives it one more exported name."""
ELSEWHERE = "elsewhere"
"""A variable with this flag is defined by other code of the same object."""

_DATA_CACHE = Const(I32, 1)
_ATOMICS = {
    "exchange": "xchg",
    "smax": "max",
    "smin": "min",
    "increment": "uinc_wrap",
    "decrement": "udec_wrap",
}
_LARGE_VARIABLE = 32 << 20
_TAKES_POISON_FLAG = ("abs", "clz", "ctz")


def write_module(
    module: Module, attributes: Mapping[str, str] | None = None, line_info: bool | DebugInfo = False
) -> str:
    """`attributes` go on every function. Only symbols marked `exported` are seen outside the object."""
    table = line_info if isinstance(line_info, DebugInfo) else LineTable() if line_info else None
    writer = _Writer(table)
    lines = [
        _variable(each) + (table.attachment(each) if table and each.space != "shared" else "")
        for each in module.variables.values()
    ]
    lines += [
        f"@{quote(flag.removeprefix(ALIAS).encode())} = hidden alias i8, ptr {_symbol(variable)}"
        for variable in module.variables.values()
        for flag in sorted(variable.flags)
        if flag.startswith(ALIAS)
    ]
    lines += map(writer.function, module.functions.values())
    lines += writer.declarations.values()
    stated = " ".join(f'"{key}"="{value}"' for key, value in (attributes or {}).items())
    lines.append(f"attributes #0 = {{ nounwind uwtable {stated} }}")
    lines += ['!0 = !{!"branch_weights", i32 2000, i32 1}', '!1 = !{!"branch_weights", i32 1, i32 2000}']
    return "\n".join(lines + (writer.line_table.lines() if writer.line_table else [])) + "\n"


@cache
def _type(type: Type) -> str:
    if type.members:
        return "{" + ", ".join(map(_type, type.members)) + "}"
    if type.lanes:
        return f"<{type.lanes} x {_type(type.scalar)}>"
    if type.kind == "float":
        return {16: "half", 32: "float", 64: "double"}[type.bits]
    return f"i{type.bits}" if type.is_int else type.kind


def _suffix(type: Type) -> str:
    return (f"v{type.lanes}" if type.lanes else "") + ("p0" if type.kind == "ptr" else str(type.scalar))


def _symbol(symbol: Symbol) -> str:
    return "@" + quote(symbol.name.encode())


def _number(type: Type, bits: int) -> str:
    if type.is_int:
        return str(to_signed(bits, type.bits))
    if type.kind == "ptr":
        return f"inttoptr (i64 {bits} to ptr)"
    if type is F32 and bits >> 23 & 0xFF == 0xFF:
        bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    elif type is F32:
        bits = struct.unpack("<Q", struct.pack("<d", struct.unpack("<f", struct.pack("<I", bits))[0]))[0]
    elif type is not F64:
        return f"0x{'H' if type.kind == 'float' else 'R'}{bits:04X}"
    return f"0x{bits:016X}"


def _constant(constant: Const) -> str:
    scalar = constant.type.scalar
    if constant.bits == 0:
        return "zeroinitializer"
    if not isinstance(constant.bits, int):
        return "<" + ", ".join(f"{_type(scalar)} {_number(scalar, lane)}" for lane in constant.bits) + ">"
    number = _number(scalar, constant.bits)
    return f"splat ({_type(scalar)} {number})" if constant.type.lanes else number


def _variable(variable: Variable) -> str:
    kind = "constant" if "read_only" in variable.flags else "global"
    # All that x86 code reaches by 32 bits must fit in 2 GiB, and the host has a shadow of each variable.
    placement = f"""{'code_model "large", ' * (variable.extent >= _LARGE_VARIABLE)}align {variable.align}"""
    if ELSEWHERE in variable.flags:
        return f"{_symbol(variable)} = external dso_local {kind} [{variable.extent} x i8], {placement}"
    fields, position = [], 0

    def add_bytes(end: int) -> None:
        data = variable.data[position:end]
        if data:
            fields.append((f"[{len(data)} x i8]", "c" + quote(data)))
        fields.append((f"[{end - position - len(data)} x i8]", "zeroinitializer"))

    for at, symbol, addend in variable.pointers:
        add_bytes(at)
        fields.append(("ptr", f"getelementptr (i8, ptr {_symbol(symbol)}, i64 {addend})"))
        position = at + 8
    add_bytes(max(variable.extent, 1))
    types, values = ", ".join(type for type, _ in fields), ", ".join(" ".join(field) for field in fields)
    linkage = "hidden" if "exported" in variable.flags else "internal"
    return f"{_symbol(variable)} = {linkage} {kind} <{{{types}}}> <{{{values}}}>, {placement}"


class _Writer:
    def __init__(self, line_table: LineTable | None) -> None:
        self.line_table = line_table
        self.declarations: dict[str, str] = {}
        self.names: dict[Value | Block, str] = {}
        self.steps: list[str] = []
        self.temporaries = 0

    def function(self, function: Function) -> str:
        self.names = {param: f"%p{index}" for index, param in enumerate(function.params)}
        head = f"{_type(function.result)} {_symbol(function)}({self.operands(function.params)})"
        head += "".join(f" {word}" for word in ("cold", "noinline", "noreturn") if word in function.attrs)
        if not function.blocks:
            return f"declare {head} nounwind"
        blocks = reverse_postorder(function.blocks[0])
        for block in blocks:
            self.names[block] = f"%b{len(self.names)}"
            for instr in block:
                self.names[instr] = f"%v{len(self.names)}"
        scope = self.line_table.enter(function) if self.line_table else ""
        lines = [f"define {'hidden' if 'exported' in function.attrs else 'internal'} {head} #0{scope} {{"]
        for block in blocks:
            lines.append(f"{self.names[block][1:]}:")
            for instr in block:
                if instr.op == "declare":
                    lines += self.line_table.declarations(instr, self.operands(instr.args)) if self.line_table else []
                    continue
                self.steps = []
                text = _WRITERS.get(instr.op, _Writer.tabulated)(self, instr)
                self.steps.append(text if instr.type is VOID else f"{self.names[instr]} = {text}")
                place = self.line_table.place(instr.location) if self.line_table else ""
                lines += [f"  {step}{place}" for step in self.steps]
        return "\n".join([*lines, "}\n"])

    def value(self, value: Value) -> str:
        if isinstance(value, Const):
            return _constant(value)
        if isinstance(value, Undef):
            # LLVM's own undef may differ at each use, which would let one idle lane spoil a whole mask.
            return "zeroinitializer"
        return _symbol(value) if isinstance(value, Symbol) else self.names[value]

    def operand(self, value: Value) -> str:
        return f"{_type(value.type)} {self.value(value)}"

    def operands(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.operand, values))

    def step(self, text: str) -> str:
        """Adds an instruction before the one being written."""
        self.temporaries += 1
        self.steps.append(f"%t{self.temporaries} = {text}")
        return f"%t{self.temporaries}"

    def intrinsic(self, name: str, result: Type, args: Sequence[Value], align: tuple[int, int] | None = None) -> str:
        self.declarations[name] = f"declare {_type(result)} @{name}({', '.join(_type(arg.type) for arg in args)})"
        operands = [self.operand(arg) for arg in args]
        if align:
            pointer = args[align[0]]
            operands[align[0]] = f"{_type(pointer.type)} align {align[1]} {self.value(pointer)}"
        return f"call {_type(result)} @{name}({', '.join(operands)})"

    def tabulated(self, instr: Instr) -> str:
        row, args = OPS[instr.op], instr.args
        if row.llvm is None:
            raise InternalError(f"{instr} was not lowered")
        if row.llvm.startswith("llvm."):
            extra = [Const(I1, "nonzero" in instr.attrs)] if instr.op in _TAKES_POISON_FLAG else []
            return self.intrinsic(f"{row.llvm}.{_suffix(instr.type)}", instr.type, [*args, *extra])
        if instr.op == "select":
            return f"select {self.operands(args)}"
        if len(args) == 1 and row.result != row.operands[0]:
            return f"{row.llvm} {self.operand(args[0])} to {_type(instr.type)}"
        # Idle lanes may wrap, so only scalars keep their promises.
        words = [] if instr.type.lanes else [flag for flag in ("nuw", "nsw") if flag in instr.attrs]
        words += [instr.attrs["predicate"]] if "predicate" in instr.attrs else []
        return " ".join([row.llvm, *words, _type(args[0].type), ", ".join(map(self.value, args))])

    def offset(self, instr: Instr) -> str:
        return f"getelementptr [{instr.attrs['scale']} x i8], {self.operands(instr.args)}"

    def alloca(self, instr: Instr) -> str:
        return f"alloca [{instr.attrs['size']} x i8], align {instr.attrs['align']}"

    def access(self, instr: Instr) -> str:
        attrs = instr.attrs
        kind = " atomic" * ("order" in attrs) + " volatile" * ("volatile" in attrs)
        subject = _type(instr.type) if instr.op == "load" else self.operand(instr.args[1])
        order = f" {_order(instr)}" if "order" in attrs else ""
        hint = ", !nontemporal !{i32 1}" * ("uncached" in attrs)
        return f"{instr.op}{kind} {subject}, {self.operand(instr.args[0])}{order}, align {attrs['align']}{hint}"

    def prefetch(self, instr: Instr) -> str:
        """x86 can ask for a line to write only in the nearest cache."""
        to_write, locality = (False, 2) if "far" in instr.attrs else ("to_write" in instr.attrs, 3)
        hints = Const(I32, to_write), Const(I32, locality), _DATA_CACHE
        return self.intrinsic("llvm.prefetch.p0", VOID, [instr.args[0], *hints])

    def atomic(self, instr: Instr) -> str:
        operands = self.operands(instr.args)
        if instr.op == "atomic":
            operation = instr.attrs["operation"]
            return f"atomicrmw {_ATOMICS.get(operation, operation)} {operands} {_order(instr)}"
        on_failure = {"release": "monotonic", "acq_rel": "acquire"}.get(_order(instr), _order(instr))
        pair = self.step(f"cmpxchg {operands} {_order(instr)} {on_failure}")
        return f"extractvalue {{{_type(instr.type)}, i1}} {pair}, 0"

    def bulk(self, instr: Instr) -> str:
        name = "memset.p0" if instr.op == "fill" else "memmove.p0.p0" if "overlap" in instr.attrs else "memcpy.p0.p0"
        return self.intrinsic(f"llvm.{name}.{instr.args[2].type}", VOID, [*instr.args, Const(I1, 0)])

    def splat(self, instr: Instr) -> str:
        type = _type(instr.type)
        first = self.step(f"insertelement {type} poison, {self.operand(instr.args[0])}, i32 0")
        return f"shufflevector {type} {first}, {type} poison, <{instr.type.lanes} x i32> zeroinitializer"

    def permute(self, instr: Instr) -> str:
        indices = ", ".join(f"i32 {index}" for index in instr.attrs["indices"])
        return f"shufflevector {self.operands(instr.args)}, <{instr.type.lanes} x i32> <{indices}>"

    def horizontal(self, instr: Instr) -> str:
        name = f"llvm.vector.reduce.{instr.attrs['operation']}.{_suffix(instr.args[0].type)}"
        return self.intrinsic(name, instr.type, instr.args)

    def masked(self, instr: Instr) -> str:
        pointer, mask, *rest = instr.args
        data = rest[0] if rest else Const(instr.type, 0)
        name = f"llvm.masked.{instr.op.removeprefix('masked_')}.{_suffix(data.type)}.{_suffix(pointer.type)}"
        if instr.type is VOID:
            return self.intrinsic(name, VOID, [data, pointer, mask], (1, instr.attrs["align"]))
        return self.intrinsic(name, instr.type, [pointer, mask, data], (0, instr.attrs["align"]))

    def phi(self, instr: Instr) -> str:
        edges = [
            f"[{self.value(arg)}, {self.names[source]}]"
            for arg, source in zip(instr.args, instr.targets, strict=True)
            if source in self.names
            for _ in range(source.terminator.targets.count(instr.block))
        ]
        return f"phi {_type(instr.type)} {', '.join(edges)}"

    def call(self, instr: Instr) -> str:
        return f"call {_type(instr.type)} {self.value(instr.args[0])}({self.operands(instr.args[1:])})"

    def branch(self, instr: Instr) -> str:
        labels = [f"label {self.names[target]}" for target in instr.targets]
        if instr.op == "switch":
            type = instr.args[0].type
            pairs = zip(instr.attrs["cases"], labels[1:], strict=True)
            cases = " ".join(f"{_type(type)} {_number(type, case)}, {label}" for case, label in pairs)
            return f"switch {self.operands(instr.args)}, {labels[0]} [{cases}]"
        weights = f", !prof !{instr.attrs['likely']}" if "likely" in instr.attrs else ""
        return f"br {', '.join([*map(self.operand, instr.args), *labels])}{weights}"

    def leave(self, instr: Instr) -> str:
        if len(instr.args) < 2:
            return f"ret {self.operands(instr.args) or 'void'}"
        type, whole = "{" + ", ".join(_type(arg.type) for arg in instr.args) + "}", "poison"
        for index, arg in enumerate(instr.args):
            whole = self.step(f"insertvalue {type} {whole}, {self.operand(arg)}, {index}")
        return f"ret {type} {whole}"


def _order(instr: Instr) -> str:
    order: str = instr.attrs.get("order", "relaxed")
    return "monotonic" if order == "relaxed" else order


_WRITERS: dict[str, Callable[[_Writer, Instr], str]] = {
    op: writer
    for ops, writer in {
        "offset": _Writer.offset,
        "alloca": _Writer.alloca,
        "grow_stack": lambda w, i: f"alloca i8, {w.operands(i.args)}, align {i.attrs['align']}",
        "save_stack": lambda w, i: w.intrinsic("llvm.stacksave.p0", i.type, []),
        "restore_stack": lambda w, i: w.intrinsic("llvm.stackrestore.p0", VOID, i.args),
        "load store": _Writer.access,
        "atomic cas": _Writer.atomic,
        "fence": lambda w, i: "fence " + 'syncscope("singlethread") ' * (i.attrs["scope"] == "block") + "seq_cst",
        "prefetch": _Writer.prefetch,
        "copy fill": _Writer.bulk,
        "field": lambda w, i: f"extractvalue {w.operands(i.args)}, {i.attrs['index']}",
        "splat": _Writer.splat,
        "extract insert": lambda w, i: f"{i.op}element {w.operands(i.args)}",
        "permute": _Writer.permute,
        "horizontal": _Writer.horizontal,
        "masked_load masked_store gather scatter": _Writer.masked,
        "phi": _Writer.phi,
        "call": _Writer.call,
        "jump branch switch": _Writer.branch,
        "return": _Writer.leave,
        "unreachable": lambda w, i: "unreachable",
    }.items()
    for op in ops.split()
}
