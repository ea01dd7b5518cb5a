"""`hd.tcgen05`: Blackwell's tensor memory and matrix product. With `pair`, two blocks of a cluster act as one.

These are emitted for `sm_100a` and pass `ptxas`. They have never run on a card, and the CPU refuses them.
"""

from __future__ import annotations

from typing import Any

from heddle.language import forms
from heddle.language.marks import builtin
from heddle.language.matrix import Registers
from heddle.language.memory import Pointer, bitcast
from heddle.language.primitives import ptx
from heddle.language.scalars import u16, u32, u64

_KINDS = ("f16", "tf32", "f8f6f4", "i8")
_SHAPES = ("16x64b", "32x32b", "16x128b", "16x256b")


@builtin(unsafe=True)
def allocate(address: Pointer[int], columns: int, pair: bool = False) -> None:
    """By a whole warp. Writes the address of the tensor memory to a `u32` in shared memory."""
    ptx(f"tcgen05.alloc{_group(pair)}.sync.aligned.shared::cta.b32 [%0], %1;", address.shared_address, u32(columns))


@builtin(unsafe=True)
def free(address: int, columns: int, pair: bool = False) -> None:
    ptx(f"tcgen05.dealloc{_group(pair)}.sync.aligned.b32 %0, %1;", u32(address), u32(columns))


@builtin(unsafe=True)
def stop_allocating(pair: bool = False) -> None:
    ptx(f"tcgen05.relinquish_alloc_permit{_group(pair)}.sync.aligned;")


@builtin(unsafe=True)
def mma(
    kind: str,
    sums: int,
    a: int,
    b: int,
    instruction: int,
    accumulate: bool = True,
    pair: bool = False,
    a_in_tensor_memory: bool = False,
) -> None:
    """By one thread. `sums` is in tensor memory; `a`, `b` and `instruction` are the PTX manual's descriptors."""
    name = f"tcgen05.mma{_group(pair)}.kind::{forms.one_of('the kind', kind, _KINDS)}"
    text = f"{name} [%0], {'[%1]' if a_in_tensor_memory else '%1'}, %2, %3, %4;"
    ptx(text, u32(sums), u32(a) if a_in_tensor_memory else u64(a), u64(b), u32(instruction), bool(accumulate))


@builtin(unsafe=True)
def copy(address: int, source: int, shape: str = "128x256b", pair: bool = False) -> None:
    """To tensor memory, from the shared memory that a descriptor gives."""
    ptx(f"tcgen05.cp{_group(pair)}.{shape} [%0], %1;", u32(address), u64(source))


@builtin(unsafe=True)
def commit(barrier: Pointer[int], pair: bool = False, blocks: int | None = None) -> None:
    """The barrier gets an arrival when this thread's products and copies end; with `blocks`, in each of a mask."""
    name = f"tcgen05.commit{_group(pair)}.mbarrier::arrive::one.shared::cluster"
    if blocks is None:
        ptx(f"{name}.b64 [%0];", barrier.shared_address)
    else:
        ptx(f"{name}.multicast::cluster.b64 [%0], %1;", barrier.shared_address, u16(blocks))


@builtin(unsafe=True)
def load(address: int, count: int, shape: str = "32x32b") -> Registers:
    """Gives each thread of the warp `count` registers, as `u32`, when they have arrived."""
    text = f"tcgen05.ld{_move(shape, count)} {forms.registers(0, count)}, [%{count}]; tcgen05.wait::ld.sync.aligned;"
    return ptx(text, u32(address), result=forms.repeated(u32, count))  # type: ignore[no-any-return]


@builtin(unsafe=True)
def store(address: int, registers: tuple[Any, ...], shape: str = "32x32b") -> None:
    count = len(registers)
    text = f"tcgen05.st{_move(shape, count)} [%0], {forms.registers(1, count)}; tcgen05.wait::st.sync.aligned;"
    ptx(text, u32(address), tuple(bitcast(register, u32) for register in registers))


@builtin(unsafe=True)
def fence(when: str) -> None:
    """`when` is "before" or "after" a synchronisation of threads that is to order these instructions."""
    ptx(f"tcgen05.fence::{forms.one_of('the place', when, ('before', 'after'))}_thread_sync;")


@builtin(unsafe=True)
def _group(pair: bool) -> str:
    return f".cta_group::{2 if pair else 1}"


@builtin(unsafe=True)
def _move(shape: str, count: int) -> str:
    each = 4 if forms.one_of("the shape", shape, _SHAPES) == "16x256b" else 2 if shape == "16x128b" else 1
    repeats = forms.one_of("the number of repeats", count // each, (1, 2, 4, 8, 16, 32, 64, 128))
    return f".sync.aligned.{shape}.x{repeats}.b32"
