"""Slices, arrays and pointers. These classes are for annotations and type checkers; the front end does the work."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeAlias, TypeVar, overload

from heddle.language.marks import builtin

_T = TypeVar("_T")


class Index(int):
    """An element that only this thread, warp or block owns. Arithmetic on it gives a plain integer, which owns none."""


class Position:
    """Like an `Index`, in two dimensions."""

    row: Index
    column: Index

    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError

    def __getitem__(self, axis: int) -> Index:
        raise NotImplementedError


Cell: TypeAlias = Position | tuple[int, int]
OwnedCell: TypeAlias = Position | tuple[Index, int] | tuple[int, Index]


class Pointer(Generic[_T]):
    """An address. Only unsafe code can use one."""

    dtype: type[_T]
    address: int
    shared_address: int
    """The 32-bit address that PTX's instructions take for shared memory."""

    def __getitem__(self, index: int) -> _T:
        raise NotImplementedError

    def __setitem__(self, index: int, value: _T) -> None:
        raise NotImplementedError

    def __add__(self, elements: int) -> Pointer[_T]:
        raise NotImplementedError


class TensorMap(Generic[_T]):
    """What `hd.tensor_map` made of an array. Only `hd.tma` can use it."""

    dtype: type[_T]


class _Elements(Generic[_T]):
    dtype: type[_T]
    shape: tuple[int, ...]
    size: int
    ndim: int
    pointer: Pointer[_T]
    """Unsafe."""
    unchecked: Array[_T]
    """Unsafe: the same memory, at any index and with no test of it."""

    def __len__(self) -> int:
        raise NotImplementedError


class _Line(_Elements[_T]):
    def __contains__(self, index: int) -> bool:
        """Whether the *index* is in range."""
        raise NotImplementedError


class _Table(_Elements[_T]):
    rows: int
    columns: int

    def __contains__(self, cell: Cell) -> bool:
        raise NotImplementedError


class Slice(_Line[_T]):
    """Read-only."""

    @overload
    def __getitem__(self, index: int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> Slice[_T]: ...
    def __getitem__(self, index: object) -> object:
        raise NotImplementedError

    def __iter__(self) -> Iterator[_T]:
        raise NotImplementedError


class Slice2D(_Table[_T]):
    @overload
    def __getitem__(self, cell: Cell) -> _T: ...
    @overload
    def __getitem__(self, cell: int) -> Slice[_T]: ...
    def __getitem__(self, cell: object) -> object:
        raise NotImplementedError


class DisjointSlice(_Line[_T]):
    """Each element belongs to one thread, warp or block."""

    def __getitem__(self, index: Index) -> _T:
        raise NotImplementedError

    def __setitem__(self, index: Index, value: _T) -> None:
        raise NotImplementedError


class DisjointSlice2D(_Table[_T]):
    def __getitem__(self, cell: OwnedCell) -> _T:
        raise NotImplementedError

    def __setitem__(self, cell: OwnedCell, value: _T) -> None:
        raise NotImplementedError


class _Atomics(Generic[_T]):
    """Each is relaxed, has the device as its scope, and gives the element's old value."""

    def load(self, index: int | Cell) -> _T:
        raise NotImplementedError

    def store(self, index: int | Cell, value: _T) -> None:
        raise NotImplementedError

    def add(self, index: int | Cell, value: _T) -> _T:
        raise NotImplementedError

    def compare_exchange(self, index: int | Cell, expected: _T, value: _T) -> _T:
        raise NotImplementedError

    sub = min = max = exchange = bit_and = bit_or = bit_xor = add


class AtomicSlice(_Line[_T], _Atomics[_T]):
    """Any thread may update any element, but only atomically."""


class Array(_Elements[_T], _Atomics[_T]):
    """Local or shared memory, of any rank."""

    def __getitem__(self, index: int | tuple[int, ...] | Position) -> _T:
        raise NotImplementedError

    def __setitem__(self, index: int | tuple[int, ...] | Position, value: _T) -> None:
        raise NotImplementedError

    def __iter__(self) -> Iterator[_T]:
        raise NotImplementedError


@builtin()
def local_array(element: type[_T], shape: int | tuple[int, ...]) -> Array[_T]:
    """Zeros that belong to this thread. The shape must be constant."""
    raise NotImplementedError


@builtin(unsafe=True)
def shared_array(element: type[_T], shape: int | tuple[int, ...], align: int = 16) -> Array[_T]:
    """The block's memory, which starts undefined. Each call in the text, as inlined and unrolled, is another array."""
    raise NotImplementedError


@builtin(unsafe=True)
def dynamic_shared(element: type[_T]) -> Pointer[_T]:
    """The start of the launch's `shared_bytes`."""
    raise NotImplementedError


@builtin(unsafe=True)
def pointer_cast(pointer: Pointer[Any] | int, element: type[_T]) -> Pointer[_T]:
    raise NotImplementedError


@builtin()
def bitcast(value: float, type: type[_T]) -> _T:
    """The same bits, as another type of that size."""
    raise NotImplementedError
