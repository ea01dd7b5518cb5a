"""Small expressions, each between loads and a store of its own, in a program that checks them against the host.

A driver's rewriting rules match a few instructions with one use each. In a whole random kernel those are rare.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fuzz.scalars import F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Type

HERE = Path(__file__).parent
PER_KERNEL, MOST_INPUTS = 50, 4
WORD = re.compile(r"\b[TUWNKxyci]\b")
INTEGERS = (U8, I8, U16, I16, U32, I32, U64, I64)
NUMBERS = (0, 1, 1, 2, 3, 7, 8, 33, 0x7F, 0x80, 0xFF, 0x100, 0x8000, 0xFF00, 0xFFFF, 2**31, 2**32 - 1, 2**63, -1, -2)

# T is the result's type, U its unsigned twin, W the type in which it wraps, and N its width. x and y have type T.
INTEGER_FORMS = (
    *(f"(W)x {operator} (W)y" for operator in "+ + - - * * & & | ^".split()),
    *(f"x {relation} y" for relation in "== != < <= > >=".split()),
    *("least<T>(x, y)", "greatest<T>(x, y)", "quotient<T>(x, y)", "modulo<T>(x, y)"),
    *("-(W)x", "~x", "x & 1", "x < 0 ? -(W)x : (W)x", "x > y ? (W)x - (W)y : (W)y - (W)x", "x > y ? (W)x - (W)y : 0"),
    *("(W)x << K", "x >> K", "(W)x << (y & N - 1)", "x >> (y & N - 1)", "x >> N - 1"),
    *(f"((W)x << K) {operator} (({kind})x >> N - K)" for operator in "+-|^" for kind in "TU"),
    *("((U)x >> N - K) - ((W)x << K)", "(T)((W)x << K) < y", "(W)x * (W)y > (U)-1"),
    *("(W)x << (y & N - 1) | (U)x >> (-(W)y & N - 1)", "((W)x << 8 | x >> 8 & 255) & 0xffff", "reversed_bytes<U>(x)"),
    *("__builtin_popcountll((U)x)", "leading_zeros<U>(x)", "__builtin_ffsll(x)", "reversed_bits<U>(x)"),
    *("((Wide<T>)x * y) >> N", "((Wide<T>)x + y + 1) >> 1", "(U)((W)x + (W)y) < (U)x ? ~(W)0 : (W)x + (W)y"),
    *("(W)(x & 1) * (W)y", "c ? x : y", "c ? x : y", "c ? x : y", "(W)c + (W)x", "-(W)c & (W)x", "x & y ? x : y"),
    *("least<Wide<T>>(greatest<Wide<T>>((Wide<T>)x + y, lowest<T>), highest<T>)", "(Wide<T>)x * y != (T)((W)x * (W)y)"),
    *("bits_of((f32)x)", "bits_of((f64)x) >> 32", "(i64)((f32)x * 0x1p-2f)", "(i32)((f64)(i16)x * 0.75)", "(f32)x < y"),
)
# Nothing may reveal the sign of a NaN or a zero. Under nvcc too, `x < 0 ? x : 0` keeps -0 and `-f32(false)` loses it.
REAL_FORMS = (
    *(
        "x + y",
        "x - y",
        "y - x",
        "PRODUCT(x, y)",
        "x / (y + (T)0)",
        "y / (x + (T)0)",
        "fma(x, y, x)",
        "fma(x, x, y + (T)0)",
        "-x",
        "-x",
        "fabs(x)",
    ),
    *(f"{name}(x)" for name in "floor ceil trunc rint round sqrt".split()),
    *("fmin(x, y)", "fmax(x, y)", "fmin(fmax(x, (T)0), (T)1)", "y == y ? copysign(x, y + (T)0) : x"),
    *(f"x {relation} y ? {arms}" for relation in "< <= > == !=".split() for arms in ("x : y", "y : x", "(T)1 : (T)0")),
    *("x < 0 ? -x : x", "x < 0 ? (T)0 : x > 1 ? (T)1 : x", "!(x < y)", "x != x", "isinf(x) != 0", "c ? x : y"),
    *("x == x ? saturated<i32>(x) : 0", "x == x ? saturated<u32>(x) : 0", "x == x ? (i8)saturated<i32>(x) : 0"),
    *("i", "i", "x + (T)i"),
)
REALS = ("0.0", "-0.0", "0.5", "1.0", "-1.0", "2.0", "3.0", "0.1", "255.0", "INFINITY")


@dataclass(frozen=True)
class Expression:
    type: Type
    inputs: tuple[Type, ...]
    """The types of a0, a1 and so on."""
    text: str


class _Writer:
    """Writes integers, or else reals. Only an integer is converted to the other."""

    def __init__(self, rng: Random, inputs: list[Type], real: bool) -> None:
        self.rng, self.inputs, self.real = rng, inputs, real
        self.types = (F32, F64) if real else INTEGERS
        self.usual = rng.choice(self.types)

    def some_type(self) -> Type:
        return self.usual if self.rng.random() < 0.6 else self.rng.choice(self.types)

    def constant(self) -> str:
        if self.real:
            return self.rng.choice(REALS)
        return f"{self.rng.choice([*NUMBERS, self.rng.getrandbits(64), self.rng.getrandbits(16)]) % 2**64:#x}ull"

    def operand(self, size: int, may_be_constant: bool = False) -> str:
        if may_be_constant and self.rng.random() < 0.4:
            return self.constant()
        if size:
            return self.operation(size)
        known = [place for place, kind in enumerate(self.inputs) if kind in self.types]
        if len(self.inputs) < MOST_INPUTS and (not known or self.rng.random() < 0.7):
            self.inputs.append(self.some_type())
            return f"a{len(self.inputs) - 1}"
        return f"a{self.rng.choice(known)}" if known else self.constant()

    def operation(self, size: int) -> str:
        rng, kind = self.rng, self.some_type()
        form, first = rng.choice(REAL_FORMS if self.real else INTEGER_FORMS), rng.randrange(size)
        meanings: dict[str, Callable[[], object]] = {
            "T": lambda: kind,
            "U": lambda: f"u{kind.bits}",
            "W": lambda: kind.wrapping,
            "N": lambda: kind.bits,
            "K": lambda: rng.choice([1, 3, kind.bits // 2, kind.bits - 1, rng.randrange(1, kind.bits)]),
            "x": lambda: f"({kind}){self.operand(first)}",
            "y": lambda: f"({kind}){self.operand(size - 1 - first, may_be_constant=True)}",
            "c": lambda: f"({self.operand(rng.randrange(2))} {rng.choice(['==', '<', '>='])} {self.operand(0, True)})",
            "i": lambda: f"({_Writer(rng, self.inputs, real=False).operand(rng.randrange(size))})",
        }
        words = {word: str(meanings[word]()) for word in dict.fromkeys(WORD.findall(form))}
        return f"({kind})({WORD.sub(lambda word: words[word[0]], form)})"


def expression(seed: int) -> Expression:
    rng = Random(seed)
    writer = _Writer(rng, [], real=rng.random() < 0.3)
    text = writer.operation(rng.randint(1, 4))
    return Expression(writer.some_type(), tuple(writer.inputs), text)


def program(expressions: Mapping[int, Expression]) -> str:
    """It prints a line for each wrong expression and then how many it checked, and fails if any was wrong."""
    code = ['#pragma GCC diagnostic ignored "-Weverything"'] + [
        (HERE / name).read_text() for name in ("support.cuh", "peepholes.cuh")
    ]
    for seed, it in expressions.items():
        loads = "".join(f"const auto a{place} = load<{kind}>(in, {place}); " for place, kind in enumerate(it.inputs))
        code.append(f"EXPRESSION(e{seed}) {{ {loads}return store<{it.type}>(out, {it.text}); }}")
    calls, seeds = "", list(expressions)
    for start in range(0, len(seeds), PER_KERNEL):
        batch = seeds[start : start + PER_KERNEL]
        calls += f"  check<{', '.join(f'e{seed}' for seed in batch)}>({{{', '.join(map(str, batch))}}});\n"
    return "\n".join(
        [*code, f'int main() {{\n{calls}  std::printf("{len(seeds)} expressions\\n");\n  return failed;\n}}\n']
    )
