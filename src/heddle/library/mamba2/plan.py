"""The launch plans of the scan and of the convolution."""

from __future__ import annotations

from typing import Any, NamedTuple

from heddle.compiler.options import DeviceOptions
from heddle.fatbin.plans import Op, PlanBuilder, Term
from heddle.language.scalars import BOOL, E4M3, F32, I32, I64, Scalar
from heddle.library.mamba2 import convolution, parts, recurrence, tensor_cores
from heddle.library.mamba2.parts import Pass, Problem, Series
from heddle.library.operation import Operation, number, pointer, register_sums

_SHORTEST_SEGMENT = 128
_CARRY_THREADS = 128
_TOO_LARGE = "there are too many heads, channels or sequences"


class Kind(NamedTuple):
    element: Scalar
    tiled_sizes: tuple[int, int] | None
    """The head's and the state's, if tensor cores are used."""

    @property
    def result(self) -> Scalar:
        return F32 if self.element is E4M3 else self.element


def scan_operation(kind: Kind, options: DeviceOptions) -> Operation:
    operation = Operation("mamba2_scan")
    plan, element = operation.plan, kind.element
    record, batch, length, heads, groups, head_size, state_size, wanted, has_d, has_state = (
        plan.argument() for _ in range(10)
    )
    x, b, c, y = (_series(plan, type, 3) for type in (element, element, element, kind.result))
    dt = _series(plan, F32, 3)
    a, d, initial, final = (pointer(plan.argument(), F32) for _ in range(4))
    scales = tuple(number(plan.argument(), F32) for _ in range(3))

    kernel: Any
    if kind.tiled_sizes:
        form = f"m16n8k16.row.col.f32.{element.name}.{element.name}.f32"
        settings: Any = tensor_cores.Tiling(*kind.tiled_sizes, 2 if kind.tiled_sizes[1] > 64 else 4, form)
        kernel, strips, threads = tensor_cores.chunked_scan, plan.term(1), 2 * settings.head_size
        shared_bytes, busy = (
            settings.stages * tensor_cores.stage_elements(settings) * element.size,
            3 if settings.state_size > 64 else 6,
        )
    else:
        kernel, settings, strips = recurrence.recur, register_sums(options), head_size.pieces(recurrence.LANES)
        threads, shared_bytes, busy = recurrence.LANES, 0, 1 if "cpu" in options.targets else 12

    # Two passes cost about half as much again, so they pay only if they at least treble the blocks.
    possible = (plan.step(Op.MULTIPROCESSORS) * busy // (batch * heads * strips).at_least(1)).at_most(
        length // _SHORTEST_SEGMENT
    )
    asked = (wanted > 0).choose(wanted, (possible > 2).choose(possible, 1))
    segment_length = length.pieces(asked).at_least(1).rounded_up(tensor_cores.TILE)
    segments, size = length.pieces(segment_length).at_least(1), head_size * state_size
    pieces, carriers = batch * heads * segments, batch * heads * size.pieces(_CARRY_THREADS)
    plan.require((pieces * strips < 2**31) & (carriers < 2**31) & (size < 2**30), _TOO_LARGE)
    sizes = (number(each, I32) for each in (length, heads, groups, head_size, state_size, segments, segment_length))
    problem = Problem(x, dt, a, b, c, d, number(has_d, BOOL), scales, *sizes)

    any_work = pieces > 0
    is_cut = any_work & (segments > 1)
    states, log_decays = (pointer(plan.scratch(is_cut, pieces * each * 4), F32) for each in (size, 1))

    def launch(when: Term, work: Pass) -> None:
        operation.launch(
            when, [options], kernel, (pieces * strips, threads, shared_bytes), (settings, problem, work), record
        )

    def if_cut(chosen: Any, otherwise: Any) -> Any:
        return pointer(is_cut.choose(*chosen.leaves, *otherwise.leaves), F32)

    launch(is_cut, Pass(states, False, states, None, log_decays))
    carried = number(size, I32), number(segments, I32), initial, number(has_state, BOOL), states, log_decays, final
    operation.launch(is_cut, [options], parts.carry, (carriers, _CARRY_THREADS, 0), carried, record)
    launch(any_work, Pass(if_cut(states, initial), number(is_cut | has_state, BOOL), if_cut(states, final), y, None))
    return operation


def convolution_operation(element: Scalar, width: int, options: DeviceOptions) -> Operation:
    operation = Operation("mamba2_causal_conv")
    plan = operation.plan
    record, batch, length, channels, has_bias, has_cache = (plan.argument() for _ in range(6))
    x, cache, y, new_cache = (_series(plan, element, 2) for _ in range(4))
    weight, bias = (pointer(plan.argument(), F32) for _ in range(2))
    blocks = batch * length.pieces(convolution.TOKENS).at_least(1) * channels.pieces(convolution.THREADS)
    plan.require(blocks < 2**31, _TOO_LARGE)
    sizes = width, number(length, I32), number(channels, I32)
    arguments = *sizes, x, weight, bias, number(has_bias, BOOL), cache, number(has_cache, BOOL), y, new_cache
    operation.launch(
        batch * channels > 0, [options], convolution.convolve, (blocks, convolution.THREADS, 0), arguments, record
    )
    return operation


def _series(plan: PlanBuilder, element: Scalar, strides: int) -> Series:
    data = pointer(plan.argument(), element)
    return Series(data, *(number(plan.argument(), I64) if axis < strides else 0 for axis in range(3)))
