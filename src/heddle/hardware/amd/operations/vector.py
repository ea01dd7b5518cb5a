"""What the vector unit computes, on arrays of lanes and on scalars."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from heddle.hardware import floats
from heddle.hardware.amd.operations.table import OPERATIONS, Operation, rows, same, with_carry
from heddle.hardware.floats import as_floats, as_words, fused_multiply_add
from heddle.hardware.launch import ONES, signed

_LANE_NUMBERS = np.arange(64)


def _permuted(high: Any, low: Any, selector: Any) -> Any:
    pair, result = low | np.asarray(high) << 32, 0
    for n in range(4):
        code = selector >> 8 * n & 255
        sign = pair >> 16 * (code & 3) + 15 & 1
        byte = np.where(code < 8, pair >> 8 * (code & 7) & 255, 255 * np.where(code < 12, sign, code > 12))
        result = result | byte << 8 * n
    return result


def _lanes_below(first: int, mask: Any, addend: Any) -> Any:
    return np.bitwise_count(mask & (1 << np.clip(_LANE_NUMBERS - first, 0, 32)) - 1).astype(np.int64) + addend


def _unsigned(pair: Any) -> Any:
    return np.asarray(pair).astype(np.uint64)


def _wide_multiply_add(a: Any, b: Any, c: Any) -> Any:
    total = np.asarray(a) * b + c
    return total, _unsigned(total) < _unsigned(c)


def _packed(compute: Callable[..., Any], *pairs: Any, op_sel: Any = (0, 0, 0), op_sel_hi: Any = (1, 1, 1)) -> Any:
    picks = (zip(pairs, choices, strict=False) for choices in (op_sel, op_sel_hi))
    return [as_words(compute(*(as_floats(pair[half]) for pair, half in each))) for each in picks]


def _in_double(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Correctly rounded, where the hardware approximates."""
    return lambda a: function(a.astype(np.float64))


for _name in "eq ne lt le gt ge".split():
    _order = getattr(operator, _name)
    for _type, _suffix in (("w", "u32"), ("i", "i32"), ("d", "i64")):
        rows("vector", f"m={_type * 2}", "=", **{f"cmp_{_name}_{_suffix}": _order})
    rows(
        "vector",
        "m=dd",
        "=",
        **{f"cmp_{_name}_u64": partial(lambda test, a, b: test(_unsigned(a), _unsigned(b)), _order)},
    )
    if _name != "ne":
        _opposite = partial(lambda test, a, b: ~test(a, b), _order)
        rows("vector", "m=ff", "=", **{f"cmp_{_name}_f32": _order, f"cmp_n{_name}_f32": _opposite})
for _type, _suffix in (("w", "u32"), ("i", "i32")):
    _high = {f"mul_hi_{_suffix}": lambda a, b: np.asarray(a) * b >> 32}
    rows("vector", f"w={_type * 2}", "=", **{f"min_{_suffix}": np.minimum, f"max_{_suffix}": np.maximum}, **_high)
    rows("vector", f"f={_type}", "=", **{f"cvt_f32_{_suffix}": same})
    rows("vector", "w=f", "=", **{f"cvt_{_suffix}_f32": partial(floats.saturated, is_signed=_type == "i")})

rows("vector", "w=w", mov_b32=same, not_b32=operator.invert, readfirstlane_b32=same)
rows("vector", "w=w", accvgpr_read_b32=same, accvgpr_write_b32=same, accvgpr_mov_b32=same)
rows("vector", "d=d", mov_b64=same)
rows("vector", "w=ww", and_b32=operator.and_, or_b32=operator.or_, xor_b32=operator.xor)
rows(
    "vector",
    "w=ww",
    add_u32=operator.add,
    sub_u32=operator.sub,
    subrev_u32=lambda a, b: b - a,
    mul_lo_u32=lambda a, b: np.asarray(a) * b,
    mul_u32_u24=lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF),
    lshlrev_b32=lambda n, a: a << (n & 31),
    lshrrev_b32=lambda n, a: a >> (n & 31),
    ashrrev_i32=lambda n, a: signed(a) >> (n & 31),
    mbcnt_lo_u32_b32=partial(_lanes_below, 0),
    mbcnt_hi_u32_b32=partial(_lanes_below, 32),
)
rows(
    "vector",
    "w=www",
    add3_u32=lambda a, b, c: a + b + c,
    or3_b32=lambda a, b, c: a | b | c,
    and_or_b32=lambda a, b, c: a & b | c,
    xad_u32=lambda a, b, c: (a ^ b) + c,
    lshl_or_b32=lambda a, n, c: a << (n & 31) | c,
    lshl_add_u32=lambda a, n, c: (a << (n & 31)) + c,
    add_lshl_u32=lambda a, b, n: (a + b & ONES) << (n & 31),
    mad_u32_u24=lambda a, b, c: (a & 0xFFFFFF) * (b & 0xFFFFFF) + c,
    bfe_u32=lambda a, low, bits: a >> (low & 31) & (1 << (bits & 31)) - 1,
    bfi_b32=lambda mask, a, b: a & mask | b & ~mask,
    alignbit_b32=lambda high, low, n: (low | np.asarray(high) << 32) >> (n & 31),
    perm_b32=_permuted,
)
rows("vector", "f=ffm", cndmask_b32=lambda a, b, second: np.where(second, b, a))
rows("vector", "wm=ww", add_co_u32=lambda a, b: with_carry(a + b), sub_co_u32=lambda a, b: with_carry(a - b))
rows("vector", "wm=ww", subrev_co_u32=lambda a, b: with_carry(b - a))
rows(
    "vector",
    "wm=wwm",
    addc_co_u32=lambda a, b, c: with_carry(a + b + c),
    subb_co_u32=lambda a, b, c: with_carry(a - b - c),
)
rows("vector", "wm=wwm", subbrev_co_u32=lambda a, b, c: with_carry(b - a - c))
rows("vector", "d=wd", lshlrev_b64=lambda n, a: np.asarray(a) << (n & 63), ashrrev_i64=lambda n, a: a >> (n & 63))
rows("vector", "d=wd", lshrrev_b64=lambda n, a: (_unsigned(a) >> _unsigned(n & 63)).astype(np.int64))
rows("vector", "d=dwd", lshl_add_u64=lambda a, n, c: (np.asarray(a) << (n & 7)) + c)
rows("vector", "dm=wwd", mad_u64_u32=_wide_multiply_add)

rows("vector", "f=f", trunc_f32=np.trunc, floor_f32=np.floor, ceil_f32=np.ceil, rndne_f32=np.rint)
rows("vector", "f=f", rcp_f32=np.reciprocal, rcp_iflag_f32=np.reciprocal, sqrt_f32=np.sqrt)
rows("vector", "f=f", rsq_f32=_in_double(lambda a: a**-0.5), exp_f32=_in_double(np.exp2), log_f32=_in_double(np.log2))
rows("vector", "f=ff", add_f32=operator.add, sub_f32=operator.sub, subrev_f32=lambda a, b: b - a, mul_f32=operator.mul)
rows("vector", "f=ff", min_f32=floats.smaller, max_f32=floats.larger)
rows("vector", "f=fff", fma_f32=fused_multiply_add, fmamk_f32=fused_multiply_add, fmaak_f32=fused_multiply_add)
rows("vector", "f=fff", "=result", fmac_f32=fused_multiply_add)
rows("vector", "m=ff", cmp_o_f32=lambda a, b: (a == a) & (b == b), cmp_u_f32=lambda a, b: (a != a) | (b != b))
rows("vector", "f=h", cvt_f32_f16=same)
rows("vector", "h=f", cvt_f16_f32=same)
rows("vector", "h=hh", add_f16=operator.add, sub_f16=operator.sub, mul_f16=operator.mul)
rows("vector", "w=hh", pack_b32_f16=lambda low, high: floats.half_words(low) | floats.half_words(high) << 16)
OPERATIONS["v_pk_mov_b32"] = Operation(
    "vector", "1=11", lambda a, b, op_sel=(0, 0): [a[op_sel[0]], b[op_sel[1]]], options=("op_sel",)
)
_PACKED: dict[str, Any] = {
    "add": ("1=11", operator.add),
    "mul": ("1=11", operator.mul),
    "fma": ("1=111", fused_multiply_add),
}
for _name, (_operands, _function) in _PACKED.items():
    OPERATIONS[f"v_pk_{_name}_f32"] = Operation(
        "vector", _operands, partial(_packed, _function), options=("op_sel", "op_sel_hi")
    )
