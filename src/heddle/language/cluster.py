"""`hd.cluster`: the blocks that `@hd.kernel(cluster=...)` runs together."""

from __future__ import annotations

from typing import TypeVar

from heddle.language.marks import Level, builtin
from heddle.language.memory import Pointer, pointer_cast
from heddle.language.primitives import ptx
from heddle.language.registers import special
from heddle.language.scalars import i32, u64

_T = TypeVar("_T")


@builtin(result=Level.BLOCK)
def rank() -> int:
    """This block's."""
    return special("cluster.ctarank")


@builtin(result=Level.BLOCK)
def size() -> int:
    return special("cluster.nctarank")


@builtin(unsafe=True)
def arrive() -> None:
    ptx("barrier.cluster.arrive;")


@builtin(unsafe=True)
def wait() -> None:
    ptx("barrier.cluster.wait;")


@builtin(unsafe=True)
def sync() -> None:
    arrive()
    wait()


@builtin(unsafe=True)
def pointer_in(shared: Pointer[_T], rank: int) -> Pointer[_T]:
    """The same place in another block's shared memory."""
    return pointer_cast(ptx("mapa.u64 %0, %1, %2;", shared, i32(rank), result=u64), shared.dtype)


@builtin(unsafe=True)
def try_cancel(answer: Pointer[int], barrier: Pointer[int]) -> None:
    """Blackwell: asks to take over a cluster that has not started. The answer's 16 bytes count toward the barrier."""
    name = "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
    ptx(name + " [%0], [%1];", answer.shared_address, barrier.shared_address)


@builtin(unsafe=True)
def cancelled(answer: Pointer[int]) -> tuple[bool, int, int, int]:
    """Blackwell: whether a cluster was taken over, and if so the x, y and z of its first block."""
    text = (
        "{ .reg .b128 answer; ld.shared.b128 answer, [%4]; mov.b32 %1, 0; mov.b32 %2, 0; mov.b32 %3, 0;"
        " clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %0, answer;"
        " @%0 clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%1, %2, %3, _}, answer; }"
    )
    return ptx(text, answer.shared_address, result=(bool, i32, i32, i32))  # type: ignore[no-any-return]
