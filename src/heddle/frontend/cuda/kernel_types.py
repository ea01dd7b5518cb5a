"""Reads the C++ types of kernels' parameters from LLVM IR that has full debug information."""

from __future__ import annotations

import re
from typing import NamedTuple

_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]+)')
_FUNCTION = re.compile(r'^define ([^@\n]*)@("[^"]+"|[\w$.]+)\(([^\n]*)\n(.*?)^}', re.MULTILINE | re.DOTALL)
_SYMBOL = re.compile(r'@("[^"]+"|[\w$.]+)')
_VECTOR = re.compile(r"(u?)(char|short|int|long|longlong|float|double)[1-4]")

_ENCODINGS = {"signed": "i", "signed_char": "i", "unsigned": "u", "unsigned_char": "u", "UTF": "u", "float": "f"}
_NARROW_FLOATS = {"__half": "f16", "__nv_bfloat16": "bf16", "__nv_fp8_e4m3": "f8e4m3", "__nv_fp8_e5m2": "f8e5m2"}
_PAIRS = {"__half2": "f16", "__nv_bfloat162": "bf16"}
_VECTOR_BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "longlong": 64, "float": 32, "double": 64}


class ParameterType(NamedTuple):
    """For a pointer, the fields from `spelling` on describe what it points to."""

    name: str
    is_pointer: bool
    is_restrict: bool
    spelling: str
    is_const: bool
    scalar: str
    """The name of a scalar type, as in Python kernels: its own, or its elements' if it is a vector. Else empty."""
    is_vector: bool
    size: int


class KernelSignature(NamedTuple):
    name: str
    """With its namespaces and template arguments."""
    symbol: str
    parameters: tuple[ParameterType, ...]
    prints: bool


def kernel_signatures(llvm_ir: str) -> list[KernelSignature]:
    nodes = _Nodes(llvm_ir)
    functions = {match[2].strip('"'): match for match in _FUNCTION.finditer(llvm_ir)}
    named = {symbol: {name.strip('"') for name in _SYMBOL.findall(match[4])} for symbol, match in functions.items()}
    printers = {"vprintf"}
    while more := {symbol for symbol, names in named.items() if names & printers} - printers:
        printers |= more
    signatures = []
    for symbol, match in functions.items():
        if "ptx_kernel" in match[1] and (subprogram := re.search(r"!dbg (!\d+)", match[3])):
            signatures.append(
                KernelSignature(
                    nodes.full_name(subprogram[1]), symbol, nodes.parameters(subprogram[1]), symbol in printers
                )
            )
    return signatures


class _Nodes:
    def __init__(self, llvm_ir: str) -> None:
        self._nodes = {number: (kind, text) for number, kind, text in _NODE.findall(llvm_ir)}

    def _fields(self, node: str) -> dict[str, str]:
        kind, text = self._nodes.get(node, ("", ""))
        return {"kind": kind} | {name: value.strip('"') for name, value in _FIELD.findall(text)}

    def _items(self, node: str) -> list[str]:
        return [item for item in self._nodes.get(node, ("", ""))[1].split(", ") if item]

    def full_name(self, node: str) -> str:
        fields = self._fields(node)
        is_nested = self._fields(fields.get("scope", ""))["kind"] == "DINamespace"
        outer = self.full_name(fields["scope"]) if is_nested else ""
        return "::".join(filter(None, (outer, fields.get("name"))))

    def parameters(self, subprogram: str) -> tuple[ParameterType, ...]:
        fields = self._fields(subprogram)
        variables = map(self._fields, self._items(fields.get("retainedNodes", "")))
        by_position = {int(variable["arg"]): variable for variable in variables if "arg" in variable}
        _, *types = self._items(self._fields(fields["type"])["types"])
        declared = (by_position.get(position, {"type": type}) for position, type in enumerate(types, 1))
        return tuple(
            self._parameter(variable.get("name", f"#{position}"), variable["type"])
            for position, variable in enumerate(declared, 1)
        )

    def _parameter(self, name: str, node: str) -> ParameterType:
        fields, outer = self._underlying(node)
        is_pointer = fields.get("tag") in ("DW_TAG_pointer_type", "DW_TAG_reference_type")
        fields, inner = self._underlying(fields["baseType"]) if is_pointer else (fields, outer)
        spelling, bits = fields.get("name", "void" if not fields["kind"] else "a struct"), int(fields.get("size", 0))
        if fields.get("tag") == "DW_TAG_enumeration_type":
            fields, _ = self._underlying(fields.get("baseType", ""))
        scalar, is_vector = _scalar(spelling, fields.get("encoding", "").removeprefix("DW_ATE_"), bits)
        is_restrict, is_const = "DW_TAG_restrict_type" in outer, "DW_TAG_const_type" in inner
        return ParameterType(name, is_pointer, is_restrict, spelling, is_const, scalar, is_vector, bits // 8)

    def _underlying(self, node: str) -> tuple[dict[str, str], set[str]]:
        """Past aliases and qualifiers, and the tags of those."""
        tags = set()
        while (
            (fields := self._fields(node))
            .get("tag", "")
            .startswith(
                ("DW_TAG_typedef", "DW_TAG_const", "DW_TAG_volatile", "DW_TAG_restrict", "DW_TAG_template_alias")
            )
        ):
            tags.add(fields["tag"])
            node = fields["baseType"]
        return fields, tags


def _scalar(spelling: str, encoding: str, bits: int) -> tuple[str, bool]:
    if encoding == "boolean":
        return "bool", False
    if encoding in _ENCODINGS and bits <= 64:
        return "bf16" if spelling == "__bf16" else f"{_ENCODINGS[encoding]}{bits}", False
    if vector := _VECTOR.fullmatch(spelling):
        letter = "f" if vector[2] in ("float", "double") else vector[1] or "i"
        return f"{letter}{_VECTOR_BITS[vector[2]]}", True
    return _NARROW_FLOATS.get(spelling) or _PAIRS.get(spelling, ""), spelling in _PAIRS
