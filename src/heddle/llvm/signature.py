"""The first line of an LLVM function: its parameters, and the attributes that Heddle uses."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from heddle.ir.types import PTR
from heddle.llvm.syntax import LlvmType, Scalar, Tokens, symbol_name


@dataclass
class Parameter:
    type: LlvmType
    name: str = ""
    by_value: LlvmType | None = None
    """For a pointer that stands for a struct passed by value, the struct."""
    stated_align: int = 0

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.type, Scalar) and not self.by_value

    @property
    def size(self) -> int:
        return (self.by_value or self.type).size

    @property
    def align(self) -> int:
        return self.stated_align if self.by_value and self.stated_align else (self.by_value or self.type).align


@dataclass
class Signature:
    name: str
    params: list[Parameter]
    result: LlvmType
    attrs: dict[str, Any]

    @property
    def is_kernel(self) -> bool:
        return "kernel" in self.attrs


def parse_signature(tokens: Tokens, groups: Mapping[str, str]) -> Signature:
    attrs: dict[str, Any] = {"kernel": True} if "ptx_kernel" in tokens.items else {}
    tokens.skip_to_type()
    result = tokens.type()
    name = symbol_name(tokens.take())
    tokens.expect("(")
    params = []
    while not tokens.accept(")"):
        # What `...` takes comes in a buffer.
        params.append(Parameter(Scalar(PTR)) if tokens.accept("...") else _parameter(tokens))
        tokens.accept(",")
    attributes = " ".join(groups.get(token, "") for token in tokens.items[tokens.position :])
    words = attributes.split()
    attrs |= {word: True for word in ("cold", "noinline") if word in words}
    if bound := re.search(r'"nvvm.maxntid"="([\d,]+)"', attributes):
        attrs["max_threads"] = math.prod(map(int, bound[1].split(",")))
    if size := re.search(r'"nvvm.cluster_dim"="([\d,]+)"', attributes):
        attrs["cluster"] = (*map(int, size[1].split(",")), 1, 1)[:3]
    return Signature(name, params, result, attrs)


def _parameter(tokens: Tokens) -> Parameter:
    param = Parameter(tokens.type())
    while tokens.peek() not in (",", ")"):
        if tokens.accept("byval"):
            tokens.expect("(")
            param.by_value = tokens.type()
            tokens.expect(")")
        elif tokens.accept("align"):
            param.stated_align = int(tokens.take())
        elif tokens.peek().startswith("%"):
            param.name = tokens.take()
        else:
            tokens.skip()
    return param
