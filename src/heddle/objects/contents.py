"""What the formats have in common."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Contents:
    """Symbols have their names in C and LLVM IR, without a format's prefix. Local ones are left out."""

    defined: set[str] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    """Without those that a link may leave undefined."""
    sections: list[tuple[str, memoryview]] = field(default_factory=list)


def string_at(data: bytes, offset: int) -> str:
    return data[offset : data.index(0, offset)].decode("latin-1")
