"""Puts a recovered GEMM into words, with the names that the source gives its parameters."""

from __future__ import annotations

import re
import struct
from collections import Counter
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from heddle.ir.nodes import Function, to_signed
from heddle.ir.types import Type
from heddle.names import demangle
from heddle.recovery.expressions import Expression
from heddle.recovery.polynomials import ONE, ZERO, Atom, Poly, known, of
from heddle.recovery.symbols import OF_LAUNCH

if TYPE_CHECKING:
    from heddle.recovery.cases import Lengths
    from heddle.recovery.ledger import Bound
    from heddle.recovery.recover import Gemm
    from heddle.recovery.tiling import Matrix

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_NESTED = re.compile(r"<[^<>()]*>|\[[^\[\]]*\]|\([^()]*\)")
_INFIX = {"fadd": "+", "add": "+", "fsub": "-", "sub": "-", "fmul": "*", "mul": "*", "fdiv": "/", "and": "&", "or": "|"}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_CONVERSIONS = frozenset("fptrunc fpext sitofp uitofp fptosi fptoui sext zext trunc".split())
_ON_ATOMS = {"div": "/", "mod": "%", "and": "&"}
_LONGEST_REPEATED, _LONGEST_GUARD = 40, 160


def parameter_names(kernel: Function) -> list[str]:
    """Device code keeps no names, so they are read from the declaration, if it is plain enough."""
    unnamed = [f"parameter{index}" for index in range(len(kernel.params))]
    name = re.search(r"\w+(?=[<(]|$)", demangle(kernel.name))
    try:
        lines = (
            Path(kernel.location.file).read_bytes().splitlines()[kernel.location.line - 1 :] if kernel.location else []
        )
    except OSError:
        return unnamed
    text = _COMMENT.sub(" ", b"\n".join(lines[:60]).decode("latin-1"))
    if not name or not (declared := re.search(rf"\b{name[0]}\s*\(([^{{;]*)\)\s*{{", text)):
        return unnamed
    listed = declared[1]
    while _NESTED.search(listed):
        listed = _NESTED.sub(" ", listed)
    names = [re.findall(r"[A-Za-z_]\w*", part.partition("=")[0], re.ASCII) for part in listed.split(",")]
    is_plain = len(names) == len(unnamed) and all(len(words) > 1 for words in names)
    return [words[-1] for words in names] if is_plain else unnamed


class Wording:
    def __init__(self, kernel: Function) -> None:
        self._kernel, self._names = kernel, parameter_names(kernel)

    def atom(self, each: Atom) -> str:
        if each.kind in OF_LAUNCH:
            index, offset, _ = each.key
            name = f"{self._names[index]}@{offset}" if self._kernel.params[index].size else self._names[index]
            return f"bits({name})" if each.kind == "bits" else name
        if each.kind in ("block", "grid"):
            return f"{'blockIdx' if each.kind == 'block' else 'gridDim'}.{'xyz'[each.key[0]]}"
        if each.kind == "flag":
            return f"({self.bound(each.operands[0])})"
        if not each.operands:
            return each.kind
        if each.kind == "power":
            return f"(1 << {self._operand(each.operands[0])})"
        left, right = map(self._operand, each.operands)
        return f"({left} {_ON_ATOMS[each.kind]} {right})"

    def _operand(self, value: Poly) -> str:
        is_atom = [(len(monomial), factor) for monomial, factor in value.terms.items()] == [(1, 1)]
        return self.poly(value) if is_atom or value.is_known else f"({self.poly(value)})"

    def poly(self, value: Poly) -> str:
        terms = []
        for monomial, factor in sorted(value.sorted_terms(), key=lambda term: term[1] < 0):
            words = [_number(abs(factor))] * (abs(factor) != 1 or not monomial) + [self.atom(each) for each in monomial]
            terms.append(("- " if factor < 0 else "+ ") + " * ".join(words))
        return " ".join(terms).removeprefix("+ ") or "0"

    def bound(self, value: Poly) -> str:
        """That it is not negative."""
        flags = [monomial[0] for monomial in value.terms if len(monomial) == 1 and monomial[0].kind == "flag"]
        if flags and value == -prod((ONE - of(flag) for flag in flags), start=ONE):
            return " or ".join(self.bound(flag.operands[0]) for flag in flags)
        is_strict = value.constant == -1 or (value.constant > 1 << 20 and not value.constant & value.constant + 1)
        value += is_strict
        small, large = (sign.part(lambda monomial, sign=sign: sign.terms[monomial] > 0) for sign in (-value, value))  # type: ignore[misc]
        return f"{self.poly(small)} {'<' if is_strict else '<='} {self.poly(large)}"

    def guard(self, guard: Bound) -> str:
        text = self.bound(guard.value)
        if len(text) > _LONGEST_GUARD:
            text = "an index does not wrap" if guard.is_overflow else "a test goes the way that was proved"
        return text + (f" ({guard.location})" if guard.location else "")

    def lengths(self, lengths: Lengths) -> str:
        name, unit, period = self.atom(lengths.parameter), lengths.unit, lengths.period
        if len(lengths.residues) == period or lengths.residues == (0,):
            multiple = unit * period // len(lengths.residues)
            return f"{name} is {f'a multiple of {multiple}, and ' * (multiple > 1)}at least {unit * lengths.least}"
        remainders = " or ".join(str(unit * residue) for residue in lengths.residues)
        return f"{name} % {unit * period} is {remainders}, and {name} is at least {unit * lengths.least}"

    def pointer(self, matrix: Matrix) -> str:
        return next(self.atom(each) for each in matrix.address.atoms() if each.kind == "pointer")

    def element(self, matrix: Matrix, row: str, column: str) -> str:
        def in_elements(value: Poly) -> str:
            if value.divisor % matrix.size:
                return f"({self.poly(value)}) / {matrix.size}"
            return self.poly(value.mapped(lambda factor: factor // matrix.size))

        parts = []
        for index, step in (("batch", matrix.batch_step), (row, matrix.row_step), (column, matrix.column_step)):
            scale = f"({in_elements(step)})" if len(step.terms) > 1 else in_elements(step)
            parts += [] if step == ZERO else [index if step == known(matrix.size) else f"{index} * {scale}"]
        start = matrix.address.part(lambda monomial: not any(each.kind == "pointer" for each in monomial))
        return f"{self.pointer(matrix)}[{' + '.join([in_elements(start)] * (start != ZERO) + parts) or 0}]"

    def formula(self, gemm: Gemm) -> str:
        claim, (a, b, out, *addends) = gemm.claim, gemm.tiling.matrices
        named: list[str] = []
        left, right = (
            _expression(conversion, {"element": [element]}, named)
            for conversion, element in zip(
                claim.conversions, (self.element(a, "row", "i"), self.element(b, "i", "column")), strict=True
            )
        )
        inputs = {
            "sum": ["sum"],
            "element": [self.element(addend, "row", "column") for addend in addends],
            "scalar": [self.poly(number) for number, _ in claim.scalars],
        }
        result = _bare(_expression(claim.epilogue, inputs, named))
        clauses = ", ".join([*named, f"sum adds {left} * {right} over i < {self.poly(claim.depth)}"])
        return f"{self.element(out, 'row', 'column')} = {result}, where {clauses}"


def _number(number: int) -> str:
    return f"2^{number.bit_length() - 1}" if number >= 1 << 20 and not number & number - 1 else str(number)


def _expression(expression: Expression, inputs: dict[str, list[str]], named: list[str]) -> str:
    """A long term that is used twice gets a name, whose definition goes into `named`."""
    texts: list[str] = []
    tests_nan = {("predicate", "uno"), ("predicate", "ord")}
    uses = Counter(at for step in expression if tests_nan.isdisjoint(step.operation.attrs) for at in step[1])

    def operand(position: int, type: Type | None) -> str:
        op, _, _, attrs = expression[position].operation
        return _constant(dict(attrs)["bits"], type) if op == "constant" else texts[position]

    for (op, type, types, pairs), positions in expression:
        attrs = dict(pairs)
        args = [operand(position, types[index] if types else None) for index, position in enumerate(positions)]
        if op in inputs:
            text = inputs[op][attrs.get("index", 0)]
        elif op in _INFIX or op == "fma":
            text = f"({args[0]} * {args[1]} + {args[2]})" if op == "fma" else f"({args[0]} {_INFIX[op]} {args[1]})"
        elif op in ("fcmp", "icmp") and (sign := _COMPARISONS.get(attrs["predicate"][-2:])):
            text = f"({args[0]} {sign} {args[1]})"
        elif op == "fcmp":
            text = f"{'!' * (attrs['predicate'] == 'ord')}isnan({args[0]})"
        elif op == "select":
            is_one_nan = args[0] == f"isnan({args[2]})" and args[1] == str(2**31 - 1)  # how a conversion treats them
            text = args[2] if is_one_nan else f"({args[0]} ? {args[1]} : {args[2]})"
        else:
            name = str(type) if op in _CONVERSIONS else attrs.get("callee", op).removeprefix("heddle.library.")
            shown = [*map(_bare, args)]
            shown += [f"from={attrs['start']}"] if op == "bytes" else []
            text = f"{name}({', '.join(shown)})"
        if uses[len(texts)] > 1 and len(text) > _LONGEST_REPEATED:
            named.append(f"t{len(named) + 1} = {_bare(text)}")
            text = f"t{len(named)}"
        texts.append(text)
    return texts[-1]


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") else text


def _constant(bits: int, type: Type | None) -> str:
    if type is None or not type.is_float:
        return str(to_signed(bits, type.bits) if type and type.bits > 1 else bits)
    if type.kind == "bfloat":
        return f"{struct.unpack('<f', (bits << 16).to_bytes(4, 'little'))[0]:g}"
    return f"{struct.unpack({2: '<e', 4: '<f', 8: '<d'}[type.size], bits.to_bytes(type.size, 'little'))[0]:g}"
