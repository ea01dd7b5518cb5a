"""The GEMM for Hopper.

A block stays on its multiprocessor and takes tile after tile. One thread fills a ring of stages by TMA, and runs ahead
into the next tile while each consumer warpgroup finishes its 64 rows of this one. The two blocks of a cluster need the
same part of B, and each fetches half of it for both. Results leave through shared memory, by TMA too.

A stage is made of *slabs*: up to 64 lines of a factor, by 128 bytes of depth.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import heddle as hd
from heddle import i32, u32
from heddle.layout import Swizzle
from heddle.layout.fragments import warpgroup_accumulator
from heddle.library.matmul.parts import Addend, Output, pieces, tile_at

SLAB_LINES, SPAN = hd.const(64), hd.const(128)
WARP_ROWS = hd.const(16)
OUTBOX_BYTES = hd.const(WARP_ROWS * SPAN)
BAND_ROWS = hd.const(2048)
_INSTRUCTION_BYTES = hd.const(32)


class Tiling(NamedTuple):
    rows: hd.Const[int]
    columns: hd.Const[int]
    cluster: hd.Const[int]
    stages: hd.Const[int]
    form: hd.Const[str]
    """`wgmma`'s."""
    sum_type: Any
    promotes: hd.Const[bool]
    """The card sums fp8 in few bits, so each stage's sum is added to a total in f32."""


class Source(NamedTuple):
    """TMA is slow to fill lines outside a tensor with zeros, and their products are never stored. So the last slab has
    a shorter box, and is fetched again in place of any beyond it."""

    tensor: Any
    last_tensor: Any
    last_line: Any
    """Where the last slab starts."""
    last_bytes: Any
    is_along_depth: Any
    """Whether its memory runs along the depth."""
    batch_step: Any
    """0 if all batches share it."""

    def is_whole(self, first: int, count: int) -> Any:
        return (first + count) * hd.i64(SPAN) <= self.last_line * hd.i64(SPAN) + self.last_bytes

    def bytes_in(self, first: int, count: int) -> Any:
        lines = min(count, SLAB_LINES)
        return sum(lines * SPAN if first + n < self.last_line else self.last_bytes for n in range(0, count, lines))

    def fetch(self, slab: Any, batch: int, line: int, depth: int, barrier: Any, blocks: Any, is_inner: bool) -> None:
        def load(tensor: Any, start: int) -> None:
            corner = (start, depth) if self.is_along_depth else (depth, start)
            with hd.unsafe():
                hd.tma.load(slab, tensor, (batch * self.batch_step, *corner), barrier, blocks)

        if is_inner or line < self.last_line:
            load(self.tensor, line)
        else:
            load(self.last_tensor, self.last_line)

    def descriptor(self, slab: Any, instruction: int) -> int:
        step = _INSTRUCTION_BYTES if self.is_along_depth else 16 * SPAN
        with hd.unsafe():
            return hd.wgmma.descriptor(slab, SLAB_LINES * SPAN, 8 * SPAN, SPAN) + (instruction * step >> 4)


class Ring(NamedTuple):
    """A place in the ring of stages."""

    tiling: Tiling
    stage: Any
    phase: Any

    def advanced(self) -> Ring:
        wraps = self.stage == self.tiling.stages - 1
        return Ring(self.tiling, u32(0) if wraps else self.stage + 1, self.phase ^ u32(wraps))

    def line(self, number: int) -> Any:
        """A's lines come first in the stage, and then B's."""
        with hd.unsafe():
            return hd.dynamic_shared(hd.u8) + (self.stage * (self.tiling.rows + self.tiling.columns) + number) * SPAN

    def barrier(self, which: int) -> Any:
        with hd.unsafe():
            end = outbox(self.tiling, self.tiling.rows // WARP_ROWS, 0)
            return hd.pointer_cast(end, hd.u64) + (2 * self.stage + which)

    def release(self) -> None:
        """By each consumer warp, to each block that fills a part of this stage."""
        with hd.unsafe():
            if (lane := hd.warp.lane()) < self.tiling.cluster:
                if self.tiling.cluster > 1:
                    hd.mbarrier.arrive_in(self.barrier(EMPTY), lane, publishes=False)
                else:
                    hd.mbarrier.arrive(self.barrier(EMPTY))


FULL, EMPTY = hd.const(0), hd.const(1)


@hd.device
def outbox(tiling: Tiling, warp: int, which: int) -> Any:
    """Each consumer warp has two."""
    with hd.unsafe():
        ring_bytes = tiling.stages * (tiling.rows + tiling.columns) * SPAN
        return hd.dynamic_shared(hd.u8) + (ring_bytes + (2 * warp + which) * OUTBOX_BYTES)


@hd.kernel
def hopper_gemm(
    tiling: Tiling, a: Source, b: Source, depth: i32, tiles: u32, out: Output, target: Any, has_target: bool
) -> None:
    """`tiles` counts those of whole clusters. `target` maps the output, if that is aligned well enough."""
    thread, steps = u32(hd.thread.x()), i32(pieces(depth, SPAN // a.tensor.dtype.size))
    first, stride = u32(hd.block.x()) // tiling.cluster, u32(hd.grid.size_x()) // tiling.cluster
    rank = hd.block.x() % tiling.cluster
    cluster_rows, ring = tiling.rows * tiling.cluster, Ring(tiling, u32(0), u32(0))

    def place(number: int) -> tuple[int, int, int]:
        batch, top, left = tile_at(number, out, cluster_rows, tiling.columns, BAND_ROWS // cluster_rows)
        return batch, top + rank * tiling.rows, left

    with hd.unsafe():
        if thread < tiling.stages:
            own = Ring(tiling, thread, u32(0))
            hd.mbarrier.init(own.barrier(FULL), 1)
            hd.mbarrier.init(own.barrier(EMPTY), cluster_rows // WARP_ROWS)
        elif thread == 32:
            for tensor in hd.unroll((a.tensor, b.tensor)):
                hd.ptx("prefetch.tensormap [%0];", tensor)
        hd.tma.fence()
        hd.cluster.sync() if tiling.cluster > 1 else hd.block.sync()
        # All that has overlapped the end of the stream's last kernel, as the next one's start may overlap this one.
        hd.ptx("griddepcontrol.wait;")
        hd.ptx("griddepcontrol.launch_dependents;")

        if thread < 128:
            if tiling.rows > SLAB_LINES:
                hd.wgmma.set_registers("dec", 40)
            while thread == 0 and first < tiles:
                ring = _fill(ring, a, b, steps, rank, *place(first))
                first += stride
        else:
            if tiling.rows > SLAB_LINES:
                hd.wgmma.set_registers("inc", 232)
            # The shuffle tells the card's compiler that this is the same for the whole warp.
            warp = hd.warp.shuffle(thread // 32 - 4, 0)
            while first < tiles:
                for addend in hd.unroll(out.addends):
                    if addend.is_matrix:
                        _prefetch(tiling, addend, warp, out, *place(first))
                ring, sums = _multiply(ring, a, b, steps, warp // 4 * SLAB_LINES)
                _deliver(tiling, sums, warp, out, target, has_target, *place(first))
                first += stride
            hd.tma.wait(only_read=True)
        if tiling.cluster > 1:  # The other block may still arrive at this one's barriers.
            hd.cluster.sync()


@hd.device
def _fill(ring: Ring, a: Source, b: Source, steps: int, rank: int, batch: int, top: int, left: int) -> Ring:
    # One thread barely keeps up with small tiles, so those with only whole slabs get a loop without tests.
    if a.is_whole(top, ring.tiling.rows) & b.is_whole(left, ring.tiling.columns):
        return _fill_steps(ring, a, b, steps, rank, batch, top, left, True)
    return _fill_steps(ring, a, b, steps, rank, batch, top, left, False)


@hd.device
def _fill_steps(
    ring: Ring, a: Source, b: Source, steps: int, rank: int, batch: int, top: int, left: int, is_inner: bool
) -> Ring:
    tiling = ring.tiling
    share, blocks = tiling.columns // tiling.cluster, (1 << tiling.cluster) - 1 if tiling.cluster > 1 else None
    expected = a.bytes_in(top, tiling.rows) + b.bytes_in(left, tiling.columns)
    with hd.unsafe():
        for step in range(steps):
            full, depth = ring.barrier(FULL), step * (SPAN // a.tensor.dtype.size)
            hd.mbarrier.wait(ring.barrier(EMPTY), ring.phase ^ 1)
            hd.mbarrier.arrive(full, expected)
            for line in hd.unroll(range(0, tiling.rows, SLAB_LINES)):
                a.fetch(ring.line(line), batch, top + line, depth, full, None, is_inner)
            for own in hd.unroll(range(0, share, SLAB_LINES)):
                line = rank * share + own
                b.fetch(ring.line(tiling.rows + line), batch, left + line, depth, full, blocks, is_inner)
            ring = ring.advanced()
    return ring


@hd.device
def _multiply(ring: Ring, a: Source, b: Source, steps: int, first_row: int) -> tuple[Ring, Any]:
    tiling = ring.tiling
    sums = totals = tuple(tiling.sum_type(0) for _ in range(tiling.columns // 2))
    before = ring
    with hd.unsafe():
        # A path around the loop would set the sums just before `wait`, and the card's compiler would not overlap any.
        for step in range(max(steps, 1)):
            hd.mbarrier.wait(ring.barrier(FULL), ring.phase)
            sums = hd.wgmma.fence(sums)
            for k in hd.unroll(range(SPAN // _INSTRUCTION_BYTES)):
                x, y = a.descriptor(ring.line(first_row), k), b.descriptor(ring.line(tiling.rows), k)
                adds = k > 0 or not tiling.promotes
                sums = hd.wgmma.mma(tiling.form, x, y, sums, adds, not a.is_along_depth, not b.is_along_depth)
            hd.wgmma.commit()
            if tiling.promotes:
                sums = hd.wgmma.wait(sums)
                ring.release()
                totals = tuple(total + part for total, part in zip(totals, sums, strict=True))
            else:
                # One group stays in flight, so the tensor cores have work while this warp waits for a stage.
                hd.wgmma.wait((), 1)
                if step > 0:
                    before.release()
                before = ring
            ring = ring.advanced()
        if tiling.promotes:
            return ring, totals
        sums = hd.wgmma.wait(sums)
        before.release()
    return ring, sums


@hd.device
def _prefetch(tiling: Tiling, addend: Addend, warp: int, out: Output, batch: int, top: int, left: int) -> None:
    """All blocks reach their epilogues together, and would wait for memory together."""
    width = SPAN // addend.data.dtype.size
    across = -(-tiling.columns // width)
    with hd.unsafe():
        for first in hd.unroll(range(0, WARP_ROWS * across, 32)):
            down, along = divmod(first + hd.warp.lane(), across)
            if out.has(row := top + i32(warp) * WARP_ROWS + down, column := left + along * width):
                hd.ptx("prefetch.L2 [%0];", addend.address(batch, row, column))


@hd.device
def _deliver(
    tiling: Tiling, sums: Any, warp: int, out: Output, target: Any, has_target: bool, batch: int, top: int, left: int
) -> None:
    """A warp's 16 rows, a box at a time."""
    size, lane, top = out.data.dtype.size, hd.warp.lane(), top + i32(warp) * WARP_ROWS
    width = min(SPAN // size, tiling.columns)
    held, swizzle = warpgroup_accumulator("f32", width), Swizzle((width * size // 32).bit_length(), 4, 3)
    places = tuple((held.row_of(lane, n), held.column_of(lane, n)) for n in range(held.elements))
    word, pair = (hd.u8, hd.u16) if size == 1 else (hd.u32, hd.u64)
    boxes = tiling.columns // width
    is_inside = out.has(top + WARP_ROWS - 1, left + tiling.columns - 1)

    def placed(number: int) -> Any:
        return tuple((top + row, left + number * width + column) for row, column in places)

    with hd.unsafe():
        inputs = out.inputs(batch, placed(0), is_inside)
        for number in hd.unroll(range(boxes)):
            box, start = outbox(tiling, warp, number % 2), left + number * width
            own = sums[number * held.elements : (number + 1) * held.elements]
            values = out.finished(own, inputs, batch, placed(number))
            if number + 1 < boxes:  # so that they arrive while this box leaves
                inputs = out.inputs(batch, placed(number + 1), is_inside)
            hd.tma.wait(min(boxes - 1, 1), only_read=True)
            hd.warp.sync()
            if size == 2:
                for n in hd.unroll(range(0, held.elements, 8)):
                    four = tuple(hd.matrix.pack(values[at], values[at + 1]) for at in range(n, n + 8, 2))
                    hd.matrix.store(box + swizzle((lane % 16 * width + lane // 16 * 8 + 2 * n) * size), four)
            else:
                for n in hd.unroll(range(0, held.elements, 2)):
                    both = pair(hd.bitcast(values[n], word)) | pair(hd.bitcast(values[n + 1], word)) << 8 * size
                    hd.pointer_cast(box + swizzle((places[n][0] * width + places[n][1]) * size), pair)[0] = both
            hd.tma.fence()
            hd.warp.sync()
            if not has_target:
                for at in range(lane, WARP_ROWS * width, 32):
                    if out.has(row := top + at // width, column := start + at % width):
                        out.address(batch, row, column)[0] = hd.pointer_cast(box + swizzle(at * size), out.data.dtype)[
                            0
                        ]
            elif lane == 0:
                hd.tma.store(target, (batch, top, start), box)
                hd.tma.commit()
