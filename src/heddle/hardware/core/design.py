"""The circuit, in Amaranth. A row of 16 dot units takes a row of A and of C each cycle, against a B that stays put."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from amaranth.hdl import Cat, ClockSignal, Const, Instance, Module, Mux, ResetSignal, Signal
from amaranth.lib.wiring import Component, In, Out

from heddle.hardware.arithmetic import ALIGNED_BITS
from heddle.hardware.core.specification import SIZE, STAGES

_QUIET_NAN, _INFINITY = 0x7FFFFFFF, 0x7F800000
_PRODUCT_BIAS = 127 - 2 * 15
"""Turns the sum of two halves' biased exponents into a float's."""
_SHIFT_BITS, _SUM_BITS = 5, 32


class Number:
    """The fields of a half or a float."""

    def __init__(self, bits: Any, fraction_bits: int) -> None:
        fraction, exponent, self.sign = bits[:fraction_bits], bits[fraction_bits:-1], bits[-1]
        self.significand, self.exponent = Cat(fraction, exponent.any()), exponent | ~exponent.any()
        self.is_zero = ~bits[:-1].any()
        self.is_nan, self.is_infinite = exponent.all() & fraction.any(), exponent.all() & ~fraction.any()


def is_invalid_product(a: Number, b: Number) -> Any:
    return a.is_nan | b.is_nan | a.is_zero & b.is_infinite | a.is_infinite & b.is_zero


class DotUnit(Component):
    """`d = a · b + c`, `STAGES` enabled cycles later. Exponents are biased as a float's."""

    def __init__(self, terms: int = SIZE) -> None:
        super().__init__({"enable": In(1), "a": In(16 * terms), "b": In(16 * terms), "c": In(32), "d": Out(32)})
        self.terms = terms
        self.nets: list[Any] = []
        """Every named signal, once it is elaborated."""

    def elaborate(self, platform: object) -> Any:
        self._module = Module()
        signs, magnitudes, exponents, specials = self._multiply()
        signs, magnitudes, largest, shifts = self._compare(signs, magnitudes, exponents)
        terms = self._align(signs, magnitudes, shifts)
        total = self._held("total", self._tree("sum", operator.add, terms)[: _SUM_BITS + 1].as_signed())
        finite = self._normalise(total, self._delayed("largest", largest, 2))
        is_invalid, has_plus, has_minus = self._delayed("specials", specials, 3)
        special = Mux(is_invalid | has_plus & has_minus, _QUIET_NAN, Cat(Const(_INFINITY, 31), has_minus))
        self._module.d.comb += self.d.eq(self._held("result", Mux(is_invalid | has_plus | has_minus, special, finite)))
        return self._module

    def _multiply(self) -> tuple[Any, list[Any], list[Any], Any]:
        """Stage 1. Each term has `ALIGNED_BITS` of fraction. A zero has the exponent 0, so it has no say."""
        c = Number(self.c, 23)
        terms = [(c.sign, c.significand << ALIGNED_BITS - 23, Mux(c.is_zero, 0, c.exponent), c.is_nan, c.is_infinite)]
        for k in range(self.terms):
            a, b = (Number(factors.word_select(k, 16), 10) for factors in (self.a, self.b))
            magnitude = a.significand * b.significand << ALIGNED_BITS - 20
            exponent = Mux(a.is_zero | b.is_zero, 0, (a.exponent + b.exponent + _PRODUCT_BIAS)[:8])
            terms.append(
                (a.sign ^ b.sign, magnitude, exponent, is_invalid_product(a, b), a.is_infinite | b.is_infinite)
            )
        signs, magnitudes, exponents, invalid, infinite = zip(*terms, strict=True)
        negative, is_infinite = self._wire("negative", Cat(*signs)), self._wire("infinite", Cat(*infinite))
        specials = Cat(Cat(*invalid).any(), (is_infinite & ~negative).any(), (is_infinite & negative).any())
        magnitudes_held = self._each_held("product", [each[: ALIGNED_BITS + 2] for each in magnitudes])
        held = self._held("signs", negative), magnitudes_held, self._each_held("exponent", exponents)
        return *held, self._held("specials", specials)

    def _compare(
        self, signs: Any, magnitudes: list[Any], exponents: list[Any]
    ) -> tuple[Any, list[Any], Any, list[Any]]:
        """Stage 2. The longest shift leaves nothing."""
        largest = self._tree("maximum", lambda x, y: Mux(x > y, x, y), exponents)
        gaps = [self._wire(f"gap_{k}", (largest - exponent)[:8]) for k, exponent in enumerate(exponents)]
        shifts = [Mux(gap[_SHIFT_BITS:].any(), 2**_SHIFT_BITS - 1, gap[:_SHIFT_BITS]) for gap in gaps]
        kept = self._delayed("signs", signs, 1), self._each_held("magnitude", magnitudes)
        return *kept, self._held("largest", largest), self._each_held("shift", shifts)

    def _align(self, signs: Any, magnitudes: list[Any], shifts: list[Any]) -> list[Any]:
        """Stage 3. The sign comes after the shift, so that what is cut off is cut towards zero."""
        aligned = (self._wire(f"aligned_{k}", magnitudes[k] >> shift) for k, shift in enumerate(shifts))
        return self._each_held("term", [Mux(sign, -each, each) for sign, each in zip(signs, aligned, strict=True)])

    def _normalise(self, total: Any, largest: Any) -> Any:
        """Stage 5. Products are far from a float's limits, so only C can be subnormal, and nothing overflows."""
        magnitude = shifted = self._wire("absolute", abs(total)[:_SUM_BITS])
        leading_zeros: list[Any] = []
        for bit in reversed(range(_SHIFT_BITS)):
            leading_zeros.insert(0, self._wire(f"is_short_{bit}", ~shifted[-(1 << bit) :].any()))
            shifted = self._wire(
                f"shifted_{bit}", Mux(leading_zeros[0], shifted.shift_left(1 << bit), shifted)[:_SUM_BITS]
            )
        exponent = self._wire("biased", largest + (_SUM_BITS - 1 - ALIGNED_BITS) - Cat(*leading_zeros))
        unsigned = Mux(exponent > 0, Cat(shifted[-24:-1], exponent[:8]), magnitude[ALIGNED_BITS - 23 : ALIGNED_BITS])
        return Mux(magnitude.any(), Cat(unsigned, total[-1]), 0)

    def _tree(self, name: str, combine: Callable[[Any, Any], Any], values: Sequence[Any], first: int = 0) -> Any:
        if (half := len(values) // 2) == 0:
            return values[0]
        left, right = (
            self._tree(name, combine, values[:half], first),
            self._tree(name, combine, values[half:], first + half),
        )
        return self._wire(f"{name}_{first}_to_{first + len(values) - 1}", combine(left, right))

    def _wire(self, name: str, value: Any) -> Any:
        self.nets.append(signal := Signal(value.shape(), name=name))
        self._module.d.comb += signal.eq(value)
        return signal

    def _held(self, name: str, value: Any) -> Any:
        """Only the valid bits beside the data need a reset."""
        self.nets.append(signal := Signal(value.shape(), name=name, reset_less=True))
        with self._module.If(self.enable):
            self._module.d.sync += signal.eq(value)
        return signal

    def _each_held(self, name: str, values: Sequence[Any]) -> list[Any]:
        return [self._held(f"{name}_{k}", value) for k, value in enumerate(values)]

    def _delayed(self, name: str, value: Any, cycles: int) -> Any:
        for cycle in range(cycles):
            value = self._held(f"{name}_after_{cycle + 1}", value)
        return value


class MatrixCore(Component):
    """Three streams, each of 16 beats a tile: B by columns, A with C by rows, and D by rows.

    The next B is loaded while this one is in use, so a tile takes 16 cycles.
    """

    def __init__(self, size: int = SIZE) -> None:
        halves, floats, self.size = 16 * size, 32 * size, size
        super().__init__(
            {"b_valid": In(1), "b_ready": Out(1), "b": In(halves)}
            | {"ac_valid": In(1), "ac_ready": Out(1), "a": In(halves), "c": In(floats)}
            | {"d_valid": Out(1), "d_ready": In(1), "d": Out(floats)}
        )

    def elaborate(self, platform: object) -> Any:
        m, size = Module(), self.size
        next_b, current_b = (Signal(len(self.b) * size, name=name, reset_less=True) for name in ("next_b", "current_b"))
        columns_loaded, rows_left = (Signal(range(size + 1), name=name) for name in ("columns_loaded", "rows_left"))
        valid, advance, takes_row, swaps = Signal(STAGES), Signal(), Signal(), Signal()
        m.d.comb += [
            self.d_valid.eq(valid[-1]),
            advance.eq(~self.d_valid | self.d_ready),
            self.ac_ready.eq(advance & rows_left.any()),
            takes_row.eq(self.ac_valid & self.ac_ready),
            swaps.eq((columns_loaded == size) & (rows_left == takes_row)),
            self.b_ready.eq((columns_loaded < size) | swaps),
        ]
        takes_column = self.b_valid & self.b_ready
        m.d.sync += columns_loaded.eq(Mux(swaps, 0, columns_loaded) + takes_column)
        m.d.sync += rows_left.eq(Mux(swaps, size, rows_left - takes_row))
        with m.If(takes_column):
            m.d.sync += next_b.eq(Cat(next_b[len(self.b) :], self.b))
        with m.If(swaps):
            m.d.sync += current_b.eq(next_b)
        with m.If(advance):
            m.d.sync += valid.eq(Cat(takes_row, valid))
        for n in range(size):  # As instances, they share one module, which tools then need work on only once.
            control = {"i_clk": ClockSignal(), "i_rst": ResetSignal(), "i_enable": advance}
            data = {"i_a": self.a, "i_b": current_b.word_select(n, len(self.b)), "i_c": self.c.word_select(n, 32)}
            m.submodules[f"column_{n}"] = Instance("dot_unit", **control, **data, o_d=self.d.word_select(n, 32))
        return m
