"""Turns every copy and fill into loads and stores."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import FALSE, Const, Function, Instr, Value, unsigned
from heddle.ir.types import I8, I64, Type, integer

_MOST_UNROLLED_WORDS = 32


def expand_copies(function: Function) -> None:
    def expand(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in ("copy", "fill"):
            return None
        size, align = builder.resize(instr.args[2], I64), instr.attrs["align"]
        known = unsigned(size)
        word = integer(8 * min(align, I64.size, known & -known if known else 4))
        if known is not None and known <= _MOST_UNROLLED_WORDS * word.size:
            starts = range(0, known, word.size)
            _move(builder, instr, word, [(Const(I64, at), min(align, at & -at or align)) for at in starts])
        elif "overlap" in instr.attrs:
            backwards = builder.compare("ugt", *instr.args[:2])
            _loop(builder, instr, word if known else I8, Const(I64, 0), size, backwards)
        else:
            whole_words = builder.op("and", size, -word.size)
            _loop(builder, instr, word, Const(I64, 0), whole_words, FALSE)
            if known is None and word is not I8:
                _loop(builder, instr, I8, whole_words, size, FALSE)
        return instr

    rewrite(function, expand)


def _loop(builder: Builder, instr: Instr, word: Type, start: Value, end: Value, backwards: Value) -> None:
    def step(at: Value) -> tuple[Value, Sequence[Value]]:
        following = builder.op("add", at, word.size)
        _move(
            builder, instr, word, [(builder.op("select", backwards, builder.op("sub", end, following), at), word.size)]
        )
        return builder.compare("ult", following, end), [following]

    with builder.when(builder.compare("ult", start, end)):
        builder.loop([start], step)


def _move(builder: Builder, instr: Instr, word: Type, places: Sequence[tuple[Value, int]]) -> None:
    """Each place is an offset and its alignment, by which a driver joins neighbouring words."""
    target, source = instr.args[:2]
    if instr.op == "fill":
        values = [builder.op("mul", builder.resize(source, word), 0x0101010101010101)] * len(places)
    else:
        values = [builder.load(word, builder.offset(source, at), align) for at, align in places]
    for (at, align), value in zip(places, values, strict=True):
        builder.store(builder.offset(target, at), value, align)
