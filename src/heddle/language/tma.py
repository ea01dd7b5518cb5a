"""`hd.tma`: Hopper's copy engine. One thread starts a copy. Coordinates are in NumPy's order, outermost first."""

from __future__ import annotations

from typing import Any

from heddle.language import forms
from heddle.language.marks import builtin
from heddle.language.memory import Pointer, TensorMap
from heddle.language.primitives import ptx
from heddle.language.scalars import i32, u16, u32


@builtin(unsafe=True)
def load(
    box: Pointer[Any], tensor: TensorMap[Any], corner: tuple[int, ...], barrier: Pointer[int], blocks: int | None = None
) -> None:
    """Fills the box, with zeros outside the tensor. `blocks` is a mask of the cluster's ranks that each get a copy."""
    rank = len(corner)
    name = f"cp.async.bulk.tensor.{rank}d.shared::cluster.global.mbarrier::complete_tx::bytes"
    places = f"[%0], [%1, {forms.registers(3, rank)}], [%2]"
    operands = box.shared_address, tensor, barrier.shared_address, _innermost_first(corner)
    if blocks is None:
        ptx(f"{name} {places};", operands)
    else:
        ptx(f"{name}.multicast::cluster {places}, %{rank + 3};", operands, u16(blocks))


@builtin(unsafe=True)
def store(tensor: TensorMap[Any], corner: tuple[int, ...], box: Pointer[Any], operation: str | None = None) -> None:
    """What lies outside the tensor is dropped. An `operation` such as "add" combines the box with what is there."""
    rank = len(corner)
    name = f"cp{'.reduce' if operation else ''}.async.bulk.tensor.{rank}d.global.shared::cta"
    name += f".{operation}.tile" if operation else ""
    ptx(
        f"{name}.bulk_group [%0, {forms.registers(2, rank)}], [%1];",
        tensor,
        box.shared_address,
        _innermost_first(corner),
    )


@builtin(unsafe=True)
def load_bytes(target: Pointer[Any], source: Pointer[Any], size: int, barrier: Pointer[int]) -> None:
    """The addresses and the size are multiples of 16."""
    text = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
    ptx(text, target.shared_address, source, u32(size), barrier.shared_address)


@builtin(unsafe=True)
def store_bytes(target: Pointer[Any], source: Pointer[Any], size: int) -> None:
    ptx("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;", target, source.shared_address, u32(size))


@builtin(unsafe=True)
def fence() -> None:
    """Lets the copy engine and `wgmma` see what this thread has written to shared memory."""
    ptx("fence.proxy.async;")


@builtin(unsafe=True)
def commit() -> None:
    """Makes a group of this thread's stores since the last."""
    ptx("cp.async.bulk.commit_group;")


@builtin(unsafe=True)
def wait(pending: int = 0, only_read: bool = False) -> None:
    """Until at most so many groups are unfinished or, with `only_read`, still need their shared memory."""
    ptx(f"cp.async.bulk.wait_group{'.read' if only_read else ''} {pending};")


@builtin(unsafe=True)
def _innermost_first(corner: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(i32(coordinate) for coordinate in reversed(corner))
