"""The table of opcodes, and what those compute that touch only registers.

A row's operands are `results=sources`, a letter each: w is a word, i a signed one, f a float, d two words, m a mask of
lanes, l a label, and a digit a list of 2 to that power of words. `implicit` names the last, which a program leaves out.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from heddle.hardware.arithmetic import fused_multiply_add
from heddle.hardware.fragments import from_registers, to_registers
from heddle.hardware.launch import ONES, as_floats, as_words, signed
from heddle.layout.fragments import MFMA, Mma

_LANE_NUMBERS = np.arange(64)
_BOTH_OFFSETS = ("offset0", "offset1")


class Operation(NamedTuple):
    unit: str
    operands: str
    compute: Callable[..., Any] | None = None
    implicit: str = "="
    options: tuple[str, ...] = ()
    size: int = 0
    """The bytes of each lane's access, or an MFMA's side."""


OPERATIONS = {
    "s_endpgm": Operation("control", "="),
    "s_barrier": Operation("control", "="),
    "s_nop": Operation("control", "=w"),
    "s_waitcnt": Operation("control", "=", options=("vmcnt", "lgkmcnt", "expcnt")),
    "s_branch": Operation("branch", "=l", lambda: True),
}


def _rows(unit: str, operands: str, implicit: str = "=", **functions: Callable[..., Any]) -> None:
    for name, compute in functions.items():
        OPERATIONS[f"{'v' if unit == 'vector' else 's'}_{name}"] = Operation(unit, operands, compute, implicit)


def _with_carry(total: Any) -> Any:
    return total, total >> 32 != 0


def _with_overflow(total: int) -> Any:
    return total, signed(total) != total


def _with_test(compute: Callable[..., int], bits: int) -> Callable[..., Any]:
    return lambda *sources: ((result := compute(*sources) % (1 << bits)), result != 0)


def _saving_exec(compute: Callable[..., int]) -> Callable[..., Any]:
    return lambda source, old: (old, *_with_test(compute, 64)(source, old))


def _same(value: Any) -> Any:
    return value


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


def _from_half(word: Any) -> Any:
    return np.asarray(word).astype(np.uint16).view(np.float16).astype(np.float32)


def _wide_multiply_add(a: Any, b: Any, c: Any) -> Any:
    total = np.asarray(a) * b + c
    return total, total.astype(np.uint64) < np.asarray(c).astype(np.uint64)


_LOGIC: dict[str, Any] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SCALAR_LOGIC = _LOGIC | {"andn2": lambda a, b: a & ~b, "orn2": lambda a, b: a | ~b}

for _type, _bits in (("w", 32), ("d", 64)):
    _rows("scalar", f"{_type}={_type}", **{f"mov_b{_bits}": _same})  # type: ignore[arg-type]
    _rows("scalar", f"{_type}={_type * 2}w", "=scc", **{f"cselect_b{_bits}": lambda a, b, first: a if first else b})
    _rows("scalar", f"{_type}w={_type}", "scc=", **{f"not_b{_bits}": _with_test(operator.invert, _bits)})
    for _name, _function in _SCALAR_LOGIC.items():
        _rows("scalar", f"{_type}w={_type * 2}", "scc=", **{f"{_name}_b{_bits}": _with_test(_function, _bits)})
    for _name, _function in (("lshl", operator.lshift), ("lshr", operator.rshift)):
        _shift = _with_test(partial(lambda shift, bits, a, n: shift(a, n % bits), _function, _bits), _bits)
        _rows("scalar", f"{_type}w={_type}w", "scc=", **{f"{_name}_b{_bits}": _shift})
for _name, _function in _SCALAR_LOGIC.items():
    _rows("scalar", "ddw=dd", "exec scc=exec", **{f"{_name}_saveexec_b64": _saving_exec(_function)})
for _name in "eq ne lt le gt ge".split():
    for _type, _suffix in (("w", "u32"), ("i", "i32")):
        _function = getattr(operator, _name)
        _rows("scalar", f"w={_type * 2}", "scc=", **{f"cmp_{_name.replace('ne', 'lg')}_{_suffix}": _function})
        _rows("vector", f"m={_type * 2}", "=", **{f"cmp_{_name}_{_suffix}": _function})
    _rows("vector", "m=ff", "=", **{f"cmp_{_name.replace('ne', 'neq')}_f32": getattr(operator, _name)})

_rows("branch", "=lw", "=scc", cbranch_scc0=operator.not_, cbranch_scc1=bool)
_rows("branch", "=ld", "=exec", cbranch_execz=operator.not_, cbranch_execnz=bool)
_rows("branch", "=ld", "=vcc", cbranch_vccz=operator.not_, cbranch_vccnz=bool)
_rows("scalar", "w=w", movk_i32=lambda a: (a & 0xFFFF ^ 0x8000) - 0x8000)
_rows("scalar", "w=ww", mul_i32=operator.mul, mul_hi_u32=lambda a, b: a * b >> 32)
_rows("scalar", "ww=ww", "scc=", add_u32=lambda a, b: _with_carry(a + b), sub_u32=lambda a, b: _with_carry(a - b))
_rows("scalar", "ww=www", "scc=scc", addc_u32=lambda *terms: _with_carry(sum(terms)))
_rows("scalar", "ww=ii", "scc=", add_i32=lambda a, b: _with_overflow(a + b), sub_i32=lambda a, b: _with_overflow(a - b))
_rows("scalar", "ww=iw", "scc=", ashr_i32=_with_test(lambda a, n: a >> n % 32, 32))
for _type, _suffix in (("w", "u32"), ("i", "i32")):
    _extremes = {f"min_{_suffix}": lambda a, b: (min(a, b), a < b), f"max_{_suffix}": lambda a, b: (max(a, b), a > b)}
    _rows("scalar", f"ww={_type * 2}", "scc=", **_extremes)
    _rows("vector", f"w={_type * 2}", "=", **{f"min_{_suffix}": np.minimum, f"max_{_suffix}": np.maximum})
    _rows("vector", f"f={_type}", "=", **{f"cvt_f32_{_suffix}": _same})

_rows("vector", "w=w", mov_b32=_same, not_b32=operator.invert)
_rows("vector", "w=w", accvgpr_read_b32=_same, accvgpr_write_b32=_same, accvgpr_mov_b32=_same)
_rows("vector", "d=d", mov_b64=_same)
_rows("vector", "w=ww", "=", **{f"{name}_b32": function for name, function in _LOGIC.items()})
_rows(
    "vector",
    "w=ww",
    add_u32=operator.add,
    sub_u32=operator.sub,
    subrev_u32=lambda a, b: b - a,
    mul_lo_u32=lambda a, b: np.asarray(a) * b,
    mul_hi_u32=lambda a, b: np.asarray(a) * b >> 32,
    mul_u32_u24=lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF),
    lshlrev_b32=lambda n, a: a << (n & 31),
    lshrrev_b32=lambda n, a: a >> (n & 31),
    ashrrev_i32=lambda n, a: signed(a) >> (n & 31),
    mbcnt_lo_u32_b32=partial(_lanes_below, 0),
    mbcnt_hi_u32_b32=partial(_lanes_below, 32),
    pack_b32_f16=lambda low, high: low & 0xFFFF | high << 16,
)
_rows(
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
    perm_b32=_permuted,
)
_rows("vector", "w=wwm", cndmask_b32=lambda a, b, second: np.where(second, b, a))
_rows("vector", "wm=ww", add_co_u32=lambda a, b: _with_carry(a + b), sub_co_u32=lambda a, b: _with_carry(a - b))
_rows("vector", "wm=wwm", addc_co_u32=lambda *terms: _with_carry(sum(terms)))
_rows("vector", "d=wd", lshlrev_b64=lambda n, a: np.asarray(a) << (n & 63))
_rows("vector", "d=dwd", lshl_add_u64=lambda a, n, c: (np.asarray(a) << (n & 7)) + c)
_rows("vector", "dm=wwd", mad_u64_u32=_wide_multiply_add)
_rows("vector", "f=ff", add_f32=operator.add, sub_f32=operator.sub, mul_f32=operator.mul)
_rows("vector", "f=ff", min_f32=np.fmin, max_f32=np.fmax)
_rows("vector", "f=fff", fma_f32=fused_multiply_add)
_rows("vector", "f=fff", "=result", fmac_f32=fused_multiply_add)
_rows("vector", "f=w", cvt_f32_f16=_from_half)
_rows("vector", "w=f", cvt_f16_f32=lambda a: a.astype(np.float16).view(np.uint16).astype(np.int64))


def _packed(compute: Callable[..., Any], *pairs: Any, op_sel: Any = (0, 0, 0), op_sel_hi: Any = (1, 1, 1)) -> Any:
    picks = (zip(pairs, choices, strict=False) for choices in (op_sel, op_sel_hi))
    return [as_words(compute(*(as_floats(pair[half]) for pair, half in each))) for each in picks]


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

for _name, _size in {"ubyte": 1, "ushort": 2, "dword": 4, "dwordx2": 8, "dwordx4": 16}.items():
    _list, _options = _size // 8, ("offset", "glc", "slc", "sc0", "sc1", "nt")
    OPERATIONS[f"global_load_{_name}"] = Operation("global", f"{_list}=dd", None, "=", _options, _size)
    OPERATIONS[f"global_store_{_name.lstrip('u')}"] = Operation("global", f"=d{_list}d", None, "=", _options, _size)
    _type = f"{'u' if _size < 4 else 'b'}{8 * _size}"
    OPERATIONS[f"ds_read_{_type}"] = Operation("LDS", f"{_list}=w", None, "=", ("offset",), _size)
    OPERATIONS[f"ds_write_b{8 * _size}"] = Operation("LDS", f"=w{_list}", None, "=", ("offset",), _size)
    for _pair in ("2", "2st64") if _size in (4, 8) else ():
        OPERATIONS[f"ds_read{_pair}_{_type}"] = Operation("LDS", f"{_list + 1}=w", None, "=", _BOTH_OFFSETS, _size)
        OPERATIONS[f"ds_write{_pair}_{_type}"] = Operation("LDS", f"=w{_list}{_list}", None, "=", _BOTH_OFFSETS, _size)
for _list in range(5):
    OPERATIONS["s_load_dword" + f"x{2**_list}" * bool(_list)] = Operation("constant", f"{_list}=dw", size=4 << _list)


def _matrix_product(mma: Mma, *sources: Any) -> Any:
    """AMD does not say how it rounds. This sums in float64, and rounds once."""
    a, b, c = (
        from_registers(fragment, np.transpose([np.broadcast_to(word, 64) for word in words])[None]).astype(np.float64)
        for fragment, words in zip((mma.a, mma.b, mma.c), sources, strict=True)
    )
    return list(to_registers(mma.d, (a @ b + c).astype(np.float32))[0].T.astype(np.int64))


def _matrix_row(mma: Mma) -> Operation:
    d, a, b, c = (each.registers.bit_length() - 1 for each in (mma.d, mma.a, mma.b, mma.c))
    return Operation("matrix", f"{d}={a}{b}{c}", partial(_matrix_product, mma), size=mma.d.rows)


_ONLY_GFX942 = ("v_mov_b64", "v_lshl_add_u64")
BY_PROCESSOR = {
    processor: {name: row for name, row in OPERATIONS.items() if processor == "gfx942" or name not in _ONLY_GFX942}
    | {name: _matrix_row(mma) for name, mma in products.items() if mma.a.bits == 16}
    for processor, products in MFMA.items()
}


def float_source(word: Any, is_negative: bool, is_absolute: bool) -> Any:
    return as_floats((word & ONES >> 1 if is_absolute else word) ^ is_negative << 31)
