"""What the scalar unit computes, on Python's integers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from heddle.hardware.amd.operations.table import rows, same, with_carry
from heddle.hardware.launch import signed


def _with_overflow(total: int) -> Any:
    return total, signed(total) != total


def _with_test(compute: Callable[..., int], bits: int) -> Callable[..., Any]:
    return lambda *sources: ((result := compute(*sources) % (1 << bits)), result != 0)


def _saving_exec(compute: Callable[..., int]) -> Callable[..., Any]:
    return lambda source, old: (old, *_with_test(compute, 64)(source, old))


_LOGIC: dict[str, Any] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_LOGIC |= {"andn2": lambda a, b: a & ~b, "orn2": lambda a, b: a | ~b}

for _type, _bits in (("w", 32), ("d", 64)):
    rows("scalar", f"{_type}={_type}", "=", **{f"mov_b{_bits}": same})
    rows("scalar", f"{_type}={_type * 2}w", "=scc", **{f"cselect_b{_bits}": lambda a, b, first: a if first else b})
    rows("scalar", f"{_type}w={_type}", "scc=", **{f"not_b{_bits}": _with_test(operator.invert, _bits)})
    for _name, _function in _LOGIC.items():
        rows("scalar", f"{_type}w={_type * 2}", "scc=", **{f"{_name}_b{_bits}": _with_test(_function, _bits)})
    for _name, _function in (("lshl", operator.lshift), ("lshr", operator.rshift)):
        _shift = _with_test(partial(lambda shift, bits, a, n: shift(a, n % bits), _function, _bits), _bits)
        rows("scalar", f"{_type}w={_type}w", "scc=", **{f"{_name}_b{_bits}": _shift})
for _name, _function in _LOGIC.items():
    rows("scalar", "ddw=dd", "exec scc=exec", **{f"{_name}_saveexec_b64": _saving_exec(_function)})
for _type, _suffix in (("w", "u32"), ("i", "i32")):
    _orders = {
        f"cmp_{name}_{_suffix}": getattr(operator, name.replace("lg", "ne")) for name in "eq lg lt le gt ge".split()
    }
    rows("scalar", f"w={_type * 2}", "scc=", **_orders)
    _extremes = {f"min_{_suffix}": lambda a, b: (min(a, b), a < b), f"max_{_suffix}": lambda a, b: (max(a, b), a > b)}
    rows("scalar", f"ww={_type * 2}", "scc=", **_extremes)
    rows("scalar", f"w={_type * 2}", "=", **{f"mul_hi_{_suffix}": lambda a, b: a * b >> 32})

rows("branch", "=lw", "=scc", cbranch_scc0=operator.not_, cbranch_scc1=bool)
rows("branch", "=ld", "=exec", cbranch_execz=operator.not_, cbranch_execnz=bool)
rows("branch", "=ld", "=vcc", cbranch_vccz=operator.not_, cbranch_vccnz=bool)
rows("scalar", "w=w", movk_i32=lambda a: signed(a << 16) >> 16, brev_b32=lambda a: int(f"{a:032b}"[::-1], 2))
rows("scalar", "w=ww", mul_i32=operator.mul)
rows("scalar", "ww=i", "scc=", abs_i32=_with_test(abs, 32))
rows("scalar", "ww=ww", "scc=", add_u32=lambda a, b: with_carry(a + b), sub_u32=lambda a, b: with_carry(a - b))
rows(
    "scalar",
    "ww=www",
    "scc=scc",
    addc_u32=lambda a, b, c: with_carry(a + b + c),
    subb_u32=lambda a, b, c: with_carry(a - b - c),
)
rows("scalar", "ww=ii", "scc=", add_i32=lambda a, b: _with_overflow(a + b), sub_i32=lambda a, b: _with_overflow(a - b))
rows("scalar", "ww=wi", "scc=result", addk_i32=lambda a, b: _with_overflow((signed(a << 16) >> 16) + b))
rows("scalar", "ww=iw", "scc=", ashr_i32=_with_test(lambda a, n: a >> n % 32, 32))
