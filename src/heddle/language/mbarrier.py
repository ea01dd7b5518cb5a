"""`hd.mbarrier`: barriers in shared memory, each a `u64`, that count arrivals and bytes."""

from __future__ import annotations

from heddle.language.marks import builtin
from heddle.language.memory import Pointer
from heddle.language.primitives import ptx
from heddle.language.scalars import u32


@builtin(unsafe=True)
def init(barrier: Pointer[int], arrivals: int) -> None:
    """Other threads may use it after a `block.sync` or a `cluster.sync`, and the copy engine after a `tma.fence`."""
    ptx("mbarrier.init.shared::cta.b64 [%0], %1;", barrier.shared_address, u32(arrivals))


@builtin(unsafe=True)
def arrive(barrier: Pointer[int], expected_bytes: int | None = None) -> None:
    """With `expected_bytes`, the phase also lasts until copies have brought so many more."""
    if expected_bytes is None:
        ptx("mbarrier.arrive.shared::cta.b64 _, [%0];", barrier.shared_address)
    else:
        ptx("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", barrier.shared_address, u32(expected_bytes))


@builtin(unsafe=True)
def arrive_in(barrier: Pointer[int], rank: int, publishes: bool = True) -> None:
    """At the barrier that lies at the same place in that block of the cluster.

    Unless it `publishes` this thread's writes to that block, it needs no fence, and is much faster.
    """
    there = ptx("mapa.shared::cluster.u32 %0, %1, %2;", barrier.shared_address, u32(rank), result=u32)
    ptx(f"mbarrier.arrive{'.release.cluster' if publishes else ''}.shared::cluster.b64 _, [%0];", there)


@builtin(unsafe=True)
def try_wait(barrier: Pointer[int], parity: int) -> bool:
    """Whether the phase of this parity has ended. The first phase's is 0."""
    text = "mbarrier.try_wait.parity.shared::cta.b64 %0, [%1], %2;"
    return ptx(text, barrier.shared_address, u32(parity), result=bool)  # type: ignore[no-any-return]


@builtin(unsafe=True)
def wait(barrier: Pointer[int], parity: int) -> None:
    while not try_wait(barrier, parity):
        pass
