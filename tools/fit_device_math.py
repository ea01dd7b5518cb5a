"""Fit the polynomials of the device math library, and write them with its constants.

Run ``python tools/fit_device_math.py`` after changing a row of ``FITS``; it needs mpmath and clang-format.

Each polynomial has the least degree that meets its error budget. Lawson's reweighted least squares brings
it close to minimax. Coefficients are then rounded from the constant term up, each making good the rounding
of those before it (Babai's nearest plane).
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.prec = 400
OUTPUT = Path(__file__).parents[1] / "src/heddle/native/device/math/coefficients.h"
PRECISION = {"float": 24, "double": 53}
NODES = 160
LAWSON_STEPS = 12

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Fit:
    """A polynomial ``name(x)`` close to ``target(x)`` between ``low`` and ``high``."""

    name: str
    meaning: str
    low: float
    high: float
    target: Function
    weight: Function | None = None
    """Turns an error of the polynomial into one of the final result. By default the error is relative."""
    budget: float = 0.2
    """The weighted error allowed, in units of ``2 ** -precision``."""
    types: tuple[str, ...] = ("float", "double")


def odd(name: str, function: Function, limit: float, slope: mpf = mp.one, **options: object) -> Fit:
    """Fit what an odd function adds to its tangent at zero, as a polynomial in the square."""
    return Fit(
        f"{name}_tail",
        f"({name}(r) - {'r' if slope == 1 else 'its tangent'}) / r^3, for x = r^2",
        0,
        limit**2,
        lambda x: (function(mp.sqrt(x)) / mp.sqrt(x) - slope) / x,
        lambda x: x * mp.sqrt(x) / function(mp.sqrt(x)),
        **options,
    )


def even(name: str, function: Function, limit: float, **options: object) -> Fit:
    """Fit an even function that is one at zero, as a polynomial in the square."""
    options.setdefault("weight", lambda x: x / function(mp.sqrt(x)))
    meaning = f"({name}(r) - 1) / r^2, for x = r^2"
    return Fit(f"{name}_tail", meaning, 0, limit**2, lambda x: (function(mp.sqrt(x)) - 1) / x, **options)


def power(name: str, base: mpf) -> Fit:
    """Fit a power on the range that is left when whole powers of two are taken out."""
    limit = 0.3468 / float(mp.log(base))
    return Fit(
        f"{name}_tail",
        f"({name}(x) - 1) / x",
        -limit,
        limit,
        lambda x: (base**x - 1) / x,
        lambda x: x / base**x,
        budget=0.3,
    )


def erfcx_fit(real: str, pole: int) -> Fit:
    def target(x: mpf) -> mpf:
        a = pole * (1 + x) / (1 - x)
        return (a + 0.5) * mp.exp(a * a) * mp.erfc(a) - 0.5

    meaning = f"(a + 1/2) erfcx(a) - 1/2, for x = (a - {pole}) / (a + {pole})"
    return Fit("erfcx_tail", meaning, -1, 1, target, lambda x: mpf(2), budget=0.4, types=(real,))


def erfc_log2_fit(real: str, limit: float) -> Fit:
    return Fit(
        "erfc_log2",
        "log2(erfc(1 + x))",
        0,
        limit - 1,
        lambda x: mp.log(mp.erfc(1 + x), 2),
        lambda x: mp.erfc(1 + x) + mpf(2) ** (4 - PRECISION[real]),
        budget=0.4,
        types=(real,),
    )


def erfinv_ratio(w: mpf) -> mpf:
    y = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(y) / y


FLOAT, DOUBLE = ("float",), ("double",)
ATANH_LIMIT = 0.1716**2

FITS = [
    power("exp", mp.e),
    power("exp2", mpf(2)),
    power("exp10", mpf(10)),
    Fit(
        "expm1_tail",
        "(exp(x) - 1 - x) / x^2",
        -0.3468,
        0.3468,
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x * x / mp.expm1(x),
        budget=0.3,
    ),
    Fit(
        "log1p_tail",
        "(log(1 + x) - x) / x^2",
        -0.293,
        0.4143,
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x * x / mp.log1p(x),
        types=FLOAT,
    ),
    odd("atanh", mp.atanh, 0.1716, budget=0.02),
    Fit(
        "atanh_fine_tail",
        "(atanh(r) - r - r^3 / 3) / r^5, for x = r^2",
        0,
        ATANH_LIMIT,
        lambda x: (mp.atanh(mp.sqrt(x)) / mp.sqrt(x) - 1 - x / 3) / x**2,
        lambda x: x * x,
        budget=1e-4,
        types=DOUBLE,
    ),
    odd("sin", mp.sin, 0.793),
    even("cos", mp.cos, 0.793),
    odd("tan", mp.tan, 0.793, budget=0.4),
    odd("sinpi", mp.sinpi, 0.25, slope=mp.pi),
    even("cospi", mp.cospi, 0.25),
    odd("sin_turns", lambda r: mp.sinpi(2 * r), 0.25, slope=2 * mp.pi, types=FLOAT),
    even("cos_turns", lambda r: mp.cospi(2 * r), 0.25, weight=lambda x: x, budget=1.5, types=FLOAT),
    odd("asin", mp.asin, 0.5),
    odd("atan", mp.atan, 1, budget=0.4),
    odd("sinh", mp.sinh, 1),
    odd("tanh", mp.tanh, 0.8, budget=0.3),
    Fit("rcbrt_guess", "x^(-1/3)", 0.35, 2.83, lambda x: 1 / mp.cbrt(x), budget=1e5, types=FLOAT),
    Fit(
        "erf_tail",
        "erf(r) / r - 1, for x = r^2",
        0,
        1,
        lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x) - 1,
        lambda x: mp.one,
        budget=0.3,
    ),
    erfc_log2_fit("float", 4),
    erfc_log2_fit("double", 6),
    erfcx_fit("float", 2),
    erfcx_fit("double", 4),
    Fit(
        "erfinv_tail",
        "erfinv(y) / y - 7/8, for x = -log(1 - y^2)",
        0,
        6,
        lambda x: erfinv_ratio(x) - 0.875,
        lambda x: 1 / (1 + x / 4),
        budget=0.4,
        types=FLOAT,
    ),
    Fit(
        "erfinv_centred",
        "erfinv(y) / y, for x = -log(1 - y^2) - 2",
        -2,
        4,
        lambda x: erfinv_ratio(x + 2),
        budget=0.6,
        types=DOUBLE,
    ),
    Fit(
        "lgamma_ratio",
        "lgamma(2 + x) / (x (x + 1))",
        -1,
        1,
        lambda x: mp.loggamma(2 + x) / (x * (x + 1)),
        budget=0.3,
        types=DOUBLE,
    ),
]

CONSTANTS = {
    "kPi": mp.pi,
    "kTwoOverPi": 2 / mp.pi,
    "kLnPi": mp.log(mp.pi),
    "kHalfLnTwoPi": mp.log(2 * mp.pi) / 2,
    "kRsqrtPi": 1 / mp.sqrt(mp.pi),
    "kSqrt2": mp.sqrt(2),
    "kLn2": mp.ln2,
    "kLog2E": 1 / mp.ln2,
    "kLog10E": 1 / mp.ln10,
    "kLog2Of10": mp.ln10 / mp.ln2,
    "kLog10Of2": mp.ln2 / mp.ln10,
    "kThird": mp.one / 3,
    "kEulerGamma": mp.euler,
}


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def least_squares(samples: list[tuple[mpf, mpf, mpf]], count: int, bits: int) -> list[mpf]:
    """Return ``count`` coefficients of ``bits`` bits, lowest first, for samples of (x, value, weight)."""
    moments, projections = [mp.zero] * (2 * count - 1), [mp.zero] * count
    for x, value, term in samples:
        for k in range(2 * count - 1):
            moments[k] += term
            if k < count:
                projections[k] += term * value
            term *= x
    rows = [[*moments[k : k + count], projections[k]] for k in range(count)]
    for k in reversed(range(count)):
        for row in range(k):
            factor = rows[row][k] / rows[k][k]
            rows[row] = [a - factor * b for a, b in zip(rows[row], rows[k], strict=True)]
    coefficients: list[mpf] = []
    for k, equation in enumerate(rows):
        coefficients.append(rounded((equation[-1] - mp.fdot(equation[:k], coefficients)) / equation[k], bits))
    return coefficients


def solve(fit: Fit, bits: int) -> tuple[list[mpf], mpf]:
    """Return the shortest list of coefficients that meets the budget, and its error."""
    middle, radius = (mpf(fit.high) + fit.low) / 2, (mpf(fit.high) - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * k + 1) / (2 * NODES)) for k in range(NODES)]
    values = [fit.target(x) for x in nodes]
    scales = [abs(fit.weight(x) if fit.weight else 1 / y) for x, y in zip(nodes, values, strict=True)]
    for count in range(2, 36):
        weights = [scale**2 for scale in scales]
        for _ in range(LAWSON_STEPS):
            coefficients = least_squares(list(zip(nodes, values, weights, strict=True)), count, bits)
            errors = [
                abs(mp.polyval(coefficients, x, asc=True) - y) * scale * 2**bits
                for x, y, scale in zip(nodes, values, scales, strict=True)
            ]
            if max(errors) <= fit.budget:
                return coefficients, max(errors)
            if max(errors) > 8 * fit.budget:
                break
            weights = [weight * error for weight, error in zip(weights, errors, strict=True)]
    raise SystemExit(f"{fit.name}: no polynomial meets the budget at {bits} bits")


def literal(value: mpf, real: str = "double") -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if real == 'float' else ''}"


def polynomial_source(fit: Fit, real: str) -> str:
    coefficients, error = solve(fit, PRECISION[real])
    print(f"{fit.name} {real}: {len(coefficients)} terms, error {float(error):.2g}", file=sys.stderr)
    terms = ", ".join(literal(coefficient, real) for coefficient in coefficients)
    return (
        f"// {fit.meaning}, on [{fit.low:.4g}, {fit.high:.4g}].\n"
        f"INLINE {real} {fit.name}({real} x) {{ return horner(x, {terms}); }}\n"
    )


def constants_source() -> str:
    lines = ["// Static, or clang takes them for __constant__ variables that the host may change."]
    for name, value in CONSTANTS.items():
        high = rounded(+value, 53)
        pieces = f"{literal(high)}, {literal(value - high)}"
        lines.append(f"template <class Real> static constexpr Pair<Real> {name} = constant<Real>({pieces});")
    high = rounded(+mp.pi, 53)
    rest = literal(mp.pi - high - rounded(mp.pi - high, 53))
    lines.append(f"\n// What kPi<double> leaves out.\nconstexpr double kPiRest = {rest};")
    with mp.workprec(1400):
        words = ", ".join(f"{int(mp.ldexp(2 / mp.pi, 64 * k)) % 2**64:#018x}" for k in range(20))
    lines.append("\n// The binary digits of 2 / pi, 64 to a word. Word 0 is the whole part.")
    lines.append(f"INLINE uint64 two_over_pi_word(int index) {{ return nth<uint64>(index, {words}); }}\n")
    return "\n".join(lines)


def main() -> None:
    heading = '// Written by tools/fit_device_math.py. Do not edit.\n#pragma once\n\n#include "pair.h"\n'
    polynomials = [polynomial_source(fit, real) for fit in FITS for real in fit.types]
    OUTPUT.write_text("\n".join([heading, constants_source(), *polynomials]))
    subprocess.run([Path(sys.executable).with_name("clang-format"), "-i", OUTPUT], check=True)


if __name__ == "__main__":
    main()
