"""Reads the body of one LLVM function. Each LLVM value becomes the list of scalars that it is made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Protocol

from heddle.errors import CompileError
from heddle.ir.builder import Builder
from heddle.ir.cfg import reverse_postorder
from heddle.ir.debug import Declared
from heddle.ir.nodes import Block, Const, Function, Instr, Symbol, Value, is_op, signed, undef, unsigned
from heddle.ir.ops import OPS
from heddle.ir.types import I1, I64, PTR, results
from heddle.llvm.arguments import Argument, pack_variable_arguments
from heddle.llvm.call_site import CallSite, unpack
from heddle.llvm.constants import CONSTANT_STARTS, GEP_FLAGS, Address, ConstantParser, Expression, Leaf
from heddle.llvm.intrinsics import is_ignored, read_intrinsic
from heddle.llvm.leaves import Leaves, convert, load_leaves, repack, store_leaves
from heddle.llvm.signature import Signature
from heddle.llvm.source_map import SourceMap
from heddle.llvm.syntax import (
    NAME,
    SHARED_SPACE,
    LlvmType,
    Repeated,
    Scalar,
    Tokens,
    TypeTable,
    reading,
    symbol_name,
    unescape,
)

_LABEL = re.compile(rf"^({NAME}):.*$", re.MULTILINE)
_TARGET = re.compile(rf"label (%{NAME})")
_SWITCH_LINE = re.compile(r"\n(?:    (?=i\d)|  (?=\]))")
_DECLARATION = re.compile(rf" +#dbg_declare\(ptr (%{NAME}), (!\d+), .*, (!\d+)\)")
_FLAGS = frozenset("nsw nuw exact disjoint nneg samesign nnan ninf nsz arcp contract afn reassoc fast".split())
_ORDERS = {"unordered": "relaxed", "monotonic": "relaxed"} | {
    name: name for name in ("acquire", "release", "acq_rel", "seq_cst")
}
_ATOMICS = {
    "xchg": "exchange",
    "max": "smax",
    "min": "smin",
    "uinc_wrap": "increment",
    "udec_wrap": "decrement",
}
_ATOMICS |= {name: name for name in "add sub and or xor umax umin fadd fsub fmax fmin".split()}
_SCOPES = {'"block"': "block", '"singlethread"': "block", '"cluster"': "device", '"device"': "device"}


class ModuleContext(Protocol):
    types: TypeTable
    source_map: SourceMap
    constants: ConstantParser

    def symbol(self, name: str) -> Symbol: ...
    def library_function(self, name: str) -> Function | None: ...


class FunctionReader:
    def __init__(self, context: ModuleContext, function: Function, signature: Signature, body: str) -> None:
        self.context = context
        self.function = function
        self.signature = signature
        self.body = body
        self.values: dict[str, Leaves] = {}
        self.blocks: dict[str, Block] = {}
        self.open_phis: list[tuple[list[Instr], LlvmType, Tokens]] = []
        # Constant expressions are worked out in a block of their own, which dominates every use.
        self.prologue = Builder(function)
        self.builder = Builder(function, self.prologue.block)

    def read(self) -> None:
        self._bind_parameters()
        pieces = _LABEL.split(_SWITCH_LINE.sub(" ", self.body))
        # An entry with no label takes the number after those of the parameters.
        unnamed = sum(param.name[1:].isdigit() for param in self.signature.params)
        pieces = [str(unnamed), *pieces] if pieces[0].strip() else pieces[1:]
        texts = {}
        for label, text in zip(pieces[::2], pieces[1::2], strict=True):
            texts[self.blocks.setdefault(f"%{label}", Block())] = text
        entry = self.entry = next(iter(texts))
        ends = {}
        for block in reverse_postorder(entry, lambda b: [self.blocks[t] for t in _TARGET.findall(texts[b])]):
            self.function.blocks.append(block)
            self.builder.block = block
            for statement in texts[block].split("\n"):
                if statement[2:3] not in ("", " ", "#"):
                    self._statement(statement)
                elif declaration := _DECLARATION.match(statement):
                    self._declaration(*declaration.groups())
            ends[block] = self.builder.block
        self._close_phis(ends)
        self.prologue.jump(entry)

    def _bind_parameters(self) -> None:
        params = iter(self.function.params)
        for declared in self.signature.params:
            if declared.by_value:
                copy = self.prologue.alloca(declared.size, declared.align)
                self.prologue.op("copy", copy, next(params), Const(I64, declared.size), align=declared.align)
                self.values[declared.name] = [copy]
            elif self.signature.is_kernel and not declared.is_scalar:
                self.values[declared.name] = load_leaves(self.builder, declared.type, next(params), declared.align, {})
            else:
                self.values[declared.name] = [next(params) for _ in declared.type.leaves]

    def _statement(self, statement: str) -> None:
        location = self.context.source_map.locate_statement(statement)
        self.builder.location = location or self.builder.location
        with reading(statement, self.builder.location or self.function.location):
            tokens = Tokens(
                statement.partition(", !")[0] if " asm " not in statement else statement, self.context.types
            )
            name = tokens.take() if tokens.peek()[0] == "%" else ""
            tokens.accept("=")
            opcode = tokens.take()
            if opcode in ("tail", "musttail", "notail"):
                opcode = tokens.take()
            if opcode not in _HANDLERS:
                raise CompileError(f"the LLVM instruction `{opcode}` is not supported in device code")
            self.values[name] = _HANDLERS[opcode](self, opcode, tokens)

    def _declaration(self, name: str, variable: str, place: str) -> None:
        source, (address,) = self.context.source_map, self.values[name]
        if slot := is_op(address, "alloca"):
            slot.attrs["name"], slot.location = source.name_of(variable), source.locate(variable)
        if source.keeps_scopes:
            self.builder.location, before = source.locate_declaration(place), self.builder.location
            self.builder.op("declare", address, variable=Declared(source.name_of(variable), variable, is_local=True))
            self.builder.location = before

    def _close_phis(self, ends: dict[Block, Block]) -> None:
        for phis, type, tokens in self.open_phis:
            while tokens.accept("["):
                start = tokens.position
                while not (
                    tokens.items[tokens.position + 2] == "]" and tokens.items[tokens.position + 1] in self.blocks
                ):
                    tokens.position += 1
                after = tokens.position + 3
                source = ends.get(self.blocks[tokens.items[tokens.position + 1]])
                if source and phis and source not in phis[0].targets:
                    tokens.position = start
                    for phi, value in zip(phis, self._value(tokens, type), strict=True):
                        phi.add_incoming(source, value)
                tokens.position = after
                tokens.accept(",")

    # Operands

    def _value(self, tokens: Tokens, type: LlvmType) -> Leaves:
        if tokens.peek()[0] == "%":
            return self.values[tokens.take()]
        return [self._materialise(leaf) for leaf in self.context.constants.parse(tokens, type)]

    def _operand(self, tokens: Tokens) -> tuple[LlvmType, Leaves]:
        type = tokens.type()
        leaves = self._value(tokens, type)
        tokens.accept(",")
        return type, leaves

    def _scalar(self, tokens: Tokens) -> Value:
        return self._operand(tokens)[1][0]

    def _materialise(self, leaf: Leaf) -> Value:
        if isinstance(leaf, Address):
            return self.prologue.offset(leaf.symbol, leaf.addend)
        if isinstance(leaf, Expression):
            operands = [self._materialise(operand) for operand in leaf.operands]
            if leaf.op == "offset":
                return self.prologue.offset(operands[0], operands[1])
            if len(operands) == 1:
                return convert(self.prologue, leaf.op, operands[0], leaf.type, {})
            return self.prologue.op(leaf.op, *operands)
        return leaf

    # Arithmetic

    def _arithmetic(self, opcode: str, tokens: Tokens) -> Leaves:
        flags = tokens.words(_FLAGS)
        attrs: dict[str, Any] = {"predicate": tokens.take()} if opcode.endswith("cmp") else {}
        type, left = self._operand(tokens)
        operands = [left] if opcode == "fneg" else [left, self._value(tokens, type)]
        if "disjoint" in flags:
            opcode, flags = "add", {"nsw", "nuw"}
        if "arcp" in flags:
            flags.add("approximate")
        if opcode == "frem":
            name = "__heddle_fmodf" if left[0].type.bits == 32 else "__heddle_fmod"
            return [self._site([], type).library(name, *pair) for pair in zip(*operands, strict=True)]
        attrs |= dict.fromkeys(sorted(flags & OPS[opcode].attributes), True)
        return [self.builder.op(opcode, *args, **attrs) for args in zip(*operands, strict=True)]

    def _cast(self, opcode: str, tokens: Tokens) -> Leaves:
        attrs = {"nneg": True} if "nneg" in tokens.words(_FLAGS) and opcode == "zext" else {}
        source, leaves = self._operand(tokens)
        tokens.expect("to")
        result = tokens.type()
        types = [type for _, type in result.leaves]
        if opcode == "addrspacecast":
            return leaves
        if opcode == "bitcast" and len(leaves) != len(types):
            return repack(self.builder, leaves, types)
        if opcode in ("ptrtoint", "ptrtoaddr"):
            opcode = "shared_offset" if source == Scalar(PTR, SHARED_SPACE) else "ptrtoint"
        elif opcode == "inttoptr" and result == Scalar(PTR, SHARED_SPACE):
            opcode = "shared_pointer"
        return [convert(self.builder, opcode, leaf, type, attrs) for leaf, type in zip(leaves, types, strict=True)]

    def _freeze(self, opcode: str, tokens: Tokens) -> Leaves:
        return [Const(leaf.type, 0) if leaf is undef(leaf.type) else leaf for leaf in self._operand(tokens)[1]]

    def _select(self, opcode: str, tokens: Tokens) -> Leaves:
        tokens.words(_FLAGS)
        conditions, chosen, other = (self._operand(tokens)[1] for _ in range(3))
        conditions = conditions * (len(chosen) // len(conditions))
        return [self._choose(*operands) for operands in zip(conditions, chosen, other, strict=True)]

    def _choose(self, condition: Value, chosen: Value, other: Value) -> Value:
        # LLVM spells logic as `select` only to stop poison, which Heddle IR does not have.
        if chosen.type is I1 and unsigned(other) == 0:
            return self.builder.op("and", condition, chosen)
        if chosen.type is I1 and unsigned(chosen) == 1:
            return self.builder.op("or", condition, other)
        return self.builder.op("select", condition, chosen, other)

    # Aggregates

    def _member(self, opcode: str, tokens: Tokens) -> Leaves:
        type, leaves = self._operand(tokens)
        inserted = self._operand(tokens)[1] if opcode == "insertvalue" else None
        start = 0
        while tokens.peek():
            assert not isinstance(type, Scalar)
            index = int(tokens.take())
            start += type.leaves_before(index)
            type = type.member(index)[1]
            tokens.accept(",")
        end = start + len(type.leaves)
        return leaves[start:end] if inserted is None else leaves[:start] + inserted + leaves[end:]

    def _element(self, opcode: str, tokens: Tokens) -> Leaves:
        leaves = self._operand(tokens)[1]
        inserted = self._scalar(tokens) if opcode == "insertelement" else None
        index = self._scalar(tokens)
        hits = [self.builder.compare("eq", index, position) for position in range(len(leaves))]
        if inserted is not None:
            return [self.builder.op("select", hit, inserted, leaf) for hit, leaf in zip(hits, leaves, strict=True)]
        result = leaves[0]
        for hit, leaf in zip(hits, leaves, strict=True):
            result = self.builder.op("select", hit, leaf, result)
        return [result]

    def _shuffle_vector(self, opcode: str, tokens: Tokens) -> Leaves:
        both = self._operand(tokens)[1] + self._operand(tokens)[1]
        return [both[unsigned(index) or 0] for index in self._operand(tokens)[1]]

    # Memory

    def _alloca(self, opcode: str, tokens: Tokens) -> Leaves:
        type = tokens.type()
        count: Value = Const(I64, 1)
        if tokens.accept(",") and tokens.peek() != "align":
            count = self.builder.resize(self._scalar(tokens), I64)
        size, align = self.builder.op("mul", count, type.size), int(tokens.after("align") or type.align)
        if (known := unsigned(size)) is not None and self.builder.block is self.entry:
            return [self.builder.alloca(known, align)]
        if not self.function.is_kernel:
            self.function.attrs["cold"] = True  # Inlined into a loop, it would never give the memory back.
        return [self.builder.op("grow_stack", size, type=PTR, align=align)]

    def _element_address(self, opcode: str, tokens: Tokens) -> Leaves:
        tokens.words(GEP_FLAGS)
        type: LlvmType = Repeated(tokens.type(), 0, False)
        tokens.expect(",")
        pointer, constant = self._scalar(tokens), 0
        while tokens.peek():
            assert not isinstance(type, Scalar)
            index = self._scalar(tokens)
            step, type = type.member(signed(index) or 0)
            constant += step
            if not isinstance(index, Const):
                pointer = self.builder.offset(pointer, index, type.size)
        return [self.builder.offset(pointer, constant)]

    def _ordering(self, tokens: Tokens) -> dict[str, Any]:
        attrs = {}
        if tokens.accept("syncscope"):
            attrs["scope"] = _SCOPES.get(tokens.items[tokens.position + 1], "system")
            tokens.position += 3
        if tokens.peek() in _ORDERS:
            attrs["order"] = _ORDERS[tokens.take()]
        return attrs

    def _access(self, opcode: str, tokens: Tokens) -> Leaves:
        volatile = {"volatile": True} if "volatile" in tokens.words(frozenset({"atomic", "volatile"})) else {}
        type = tokens.type()
        stored = self._value(tokens, type) if opcode == "store" else []
        tokens.expect(",")
        pointer = self._scalar(tokens)
        attrs = volatile | self._ordering(tokens)
        align = int(tokens.after("align") or type.align)
        if opcode == "load":
            return load_leaves(self.builder, type, pointer, align, attrs)
        store_leaves(self.builder, type, pointer, stored, align, attrs)
        return []

    def _atomic(self, opcode: str, tokens: Tokens) -> Leaves:
        tokens.words(frozenset({"weak", "volatile"}))
        operation = tokens.take() if opcode == "atomicrmw" else None
        pointer = self._scalar(tokens)
        type, values = self._operand(tokens)
        if operation is None:
            old = self.builder.op("cas", pointer, values[0], self._scalar(tokens), **self._ordering(tokens))
            return [old, self.builder.compare("eq", old, values[0])]
        if operation not in _ATOMICS:
            raise CompileError(f"the atomic operation `{operation}` is not supported in device code")
        attrs = {"operation": _ATOMICS[operation], **self._ordering(tokens)}
        places = [self.builder.offset(pointer, at) for at, _ in type.leaves]
        return [self.builder.op("atomic", place, value, **attrs) for place, value in zip(places, values, strict=True)]

    def _fence(self, opcode: str, tokens: Tokens) -> Leaves:
        self.builder.op("fence", scope=self._ordering(tokens).get("scope", "system"))
        return []

    # Control

    def _phi(self, opcode: str, tokens: Tokens) -> Leaves:
        tokens.words(_FLAGS)
        type = tokens.type()
        phis = [self.builder.phi(leaf) for _, leaf in type.leaves]
        self.open_phis.append((phis, type, tokens))
        return list(phis)

    def _label(self, tokens: Tokens) -> Block:
        tokens.expect("label")
        block = self.blocks[tokens.take()]
        tokens.accept(",")
        return block

    def _terminator(self, opcode: str, tokens: Tokens) -> Leaves:
        if opcode == "ret":
            self.builder.end("return", *([] if tokens.peek() == "void" else self._operand(tokens)[1]))
        elif opcode == "unreachable":
            self.builder.end("unreachable")
        elif tokens.peek() == "label":
            self.builder.jump(self._label(tokens))
        elif opcode == "br":
            self.builder.branch(self._scalar(tokens), self._label(tokens), self._label(tokens))
        else:
            value, targets, cases = self._scalar(tokens), [self._label(tokens)], []
            tokens.expect("[")
            while not tokens.accept("]"):
                cases.append(unsigned(self._scalar(tokens)))
                targets.append(self._label(tokens))
            self.builder.end("switch", value, targets=targets, cases=tuple(cases))
        return []

    # Calls

    def _site(self, args: Leaves, result: LlvmType) -> CallSite:
        return CallSite(self.builder, args, [leaf for _, leaf in result.leaves], self.context.library_function)

    def _call(self, opcode: str, tokens: Tokens) -> Leaves:
        tokens.skip_to_type()
        result = tokens.type()
        fixed = self._count_fixed_parameters(tokens) if tokens.accept("(") else None
        if tokens.accept("asm"):
            tokens.words(frozenset({"sideeffect", "alignstack", "inteldialect", "unwind"}))
            template, _, constraints = tokens.take(), tokens.take(), tokens.take()
            site = self._site(_flatten(self._arguments(tokens)), result)
            from heddle.llvm.inline_ptx import read_inline_ptx  # Most kernels have none, and it is slow to import.

            return read_inline_ptx(site, unescape(template).decode("latin-1"), unescape(constraints).decode())
        if tokens.peek().startswith("@llvm."):
            return self._intrinsic(symbol_name(tokens.take()), tokens, result)
        (callee,) = self._value(tokens, Scalar(PTR))
        type = results(tuple(leaf for _, leaf in result.leaves))
        arguments = self._typed_arguments(tokens)
        args = _flatten([argument.leaves for argument in arguments[:fixed]])
        if fixed is not None:
            args.append(pack_variable_arguments(self.builder, arguments[fixed:]))
        return unpack(self.builder, self.builder.op("call", callee, *args, type=type))

    def _count_fixed_parameters(self, tokens: Tokens) -> int:
        """Reads the rest of a variadic function's type."""
        count = 0
        while not tokens.accept("..."):
            tokens.type()
            tokens.expect(",")
            count += 1
        tokens.expect(")")
        return count

    def _intrinsic(self, name: str, tokens: Tokens, result: LlvmType) -> Leaves:
        if is_ignored(name):
            return [undef(leaf) for _, leaf in result.leaves]
        stated = [int(number) for word, number in pairwise(tokens.items) if word == "align"]
        args = self._arguments(tokens)
        if not isinstance(result, Repeated) or name.startswith("llvm.nvvm."):
            site = self._site(_flatten(args), result)
            if len(stated) == sum(arg.type is PTR for arg in site.args):
                site.alignment = min(stated, default=1)
            return read_intrinsic(site, name)
        columns = [[arg[index % len(arg)] for arg in args] for index in range(result.count)]
        return _flatten([read_intrinsic(self._site(column, result.element), name) for column in columns])

    def _arguments(self, tokens: Tokens) -> list[Leaves]:
        return [argument.leaves for argument in self._typed_arguments(tokens)]

    def _typed_arguments(self, tokens: Tokens) -> list[Argument]:
        tokens.expect("(")
        arguments = []
        while not tokens.accept(")"):
            type, by_value, align = tokens.type(), None, 0
            while tokens.peek()[0].isalpha() and tokens.peek() not in CONSTANT_STARTS and tokens.peek()[:2] != 'c"':
                if tokens.accept("byval"):
                    tokens.expect("(")
                    by_value = tokens.type()
                    tokens.expect(")")
                elif tokens.accept("align"):
                    align = int(tokens.take())
                else:
                    tokens.skip()
            arguments.append(Argument(type, self._value(tokens, type), by_value, align))
            tokens.accept(",")
        return arguments


def _flatten(lists: Sequence[Leaves]) -> Leaves:
    return [leaf for leaves in lists for leaf in leaves]


_HANDLERS: dict[str, Callable[[FunctionReader, str, Tokens], Leaves]] = {
    opcode: handler
    for opcodes, handler in {
        "add sub mul sdiv udiv srem urem and or xor shl lshr ashr": FunctionReader._arithmetic,
        "fadd fsub fmul fdiv frem fneg icmp fcmp": FunctionReader._arithmetic,
        "trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp": FunctionReader._cast,
        "bitcast addrspacecast ptrtoint ptrtoaddr inttoptr": FunctionReader._cast,
        "freeze": FunctionReader._freeze,
        "select": FunctionReader._select,
        "extractvalue insertvalue": FunctionReader._member,
        "extractelement insertelement": FunctionReader._element,
        "shufflevector": FunctionReader._shuffle_vector,
        "alloca": FunctionReader._alloca,
        "getelementptr": FunctionReader._element_address,
        "load store": FunctionReader._access,
        "atomicrmw cmpxchg": FunctionReader._atomic,
        "fence": FunctionReader._fence,
        "phi": FunctionReader._phi,
        "ret br switch unreachable": FunctionReader._terminator,
        "call": FunctionReader._call,
    }.items()
    for opcode in opcodes.split()
}
