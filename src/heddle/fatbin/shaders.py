"""A translation unit as shaders: each kernel's code in pieces, and the memory of its variables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from heddle.fatbin.container import Cursor, FatBinaryError, text, words

_VERSION = 1


class Piece(NamedTuple):
    """Code for the devices with every feature in `needs` and none in `lacks`."""

    needs: int
    lacks: int
    code: bytes


class Segment(NamedTuple):
    """Memory for variables. `data` is its initial contents, less trailing zeros."""

    is_managed: int
    size: int
    data: bytes


class Relocation(NamedTuple):
    """A place in a segment that starts out as a pointer into a segment."""

    segment: int
    position: int
    target: int
    offset: int
    """Signed, in 32 bits."""


class ShaderVariable(NamedTuple):
    name: str
    segment: int
    offset: int
    size: int


@dataclass(frozen=True)
class ShaderKernel:
    name: str
    refusal: str = ""
    """Why it has no code."""
    flags: int = 0
    static_shared_bytes: int = 0
    dynamic_offset: int = 0
    local_bytes: int = 0
    exchange_bytes: tuple[int, int] = (0, 0)
    """Shared memory that each thread needs to meet others: on a device without warps, and on one with them."""
    pieces: tuple[Piece, ...] = ()

    def code(self, features: int) -> bytes:
        return b"".join(code for needs, lacks, code in self.pieces if not (needs & ~features or lacks & features))


@dataclass(frozen=True)
class ShaderImage:
    target: str
    """`vulkan` or `metal`."""
    segments: tuple[Segment, ...]
    relocations: tuple[Relocation, ...]
    variables: tuple[ShaderVariable, ...]
    kernels: tuple[ShaderKernel, ...]


def write_shaders(image: ShaderImage) -> bytes:
    tables = (
        [words(each.is_managed, each.size) + _sized(each.data) for each in image.segments],
        [words(*each) for each in image.relocations],
        [text(name) + words(*place) for name, *place in image.variables],
        [_write_kernel(kernel) for kernel in image.kernels],
    )
    return words(_VERSION) + text(image.target) + b"".join(words(len(rows)) + b"".join(rows) for rows in tables)


def read_shaders(cursor: Cursor) -> ShaderImage:
    word = cursor.word
    if (version := word()) > _VERSION:
        raise FatBinaryError.newer("shader ABI", version, _VERSION)
    return ShaderImage(
        cursor.text(),
        tuple(Segment(word(), word(), cursor.take(word())) for _ in range(word())),
        tuple(Relocation(word(), word(), word(), word()) for _ in range(word())),
        tuple(ShaderVariable(cursor.text(), word(), word(), word()) for _ in range(word())),
        tuple(_read_kernel(cursor) for _ in range(word())),
    )


def _sized(data: bytes) -> bytes:
    return words(len(data)) + data


def _write_kernel(kernel: ShaderKernel) -> bytes:
    sizes = kernel.static_shared_bytes, kernel.dynamic_offset, kernel.local_bytes, *kernel.exchange_bytes
    pieces = b"".join(words(needs, lacks) + _sized(code) for needs, lacks, code in kernel.pieces)
    return text(kernel.name) + text(kernel.refusal) + words(kernel.flags, *sizes, len(kernel.pieces)) + pieces


def _read_kernel(cursor: Cursor) -> ShaderKernel:
    word = cursor.word
    head = cursor.text(), cursor.text(), word(), word(), word(), word(), (word(), word())
    return ShaderKernel(*head, tuple(Piece(word(), word(), cursor.take(word())) for _ in range(word())))
