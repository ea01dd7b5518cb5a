"""CUDA's additions to the math library work in host code too. They are also the device's references."""

import pytest
from mpmath import mp


def erfcinv(y):
    return mp.erfinv(1 - y)


REFERENCES = {
    "rsqrt": (lambda x: 1 / mp.sqrt(x), [0.3, 1e300]),
    "rcbrt": (lambda x: 1 / mp.cbrt(x), [0.3, 27]),
    "sinpi": (mp.sinpi, [1e-9, 0.75, 3, -1001.25]),
    "cospi": (mp.cospi, [0.3, 2.5, -1001.25]),
    "erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), [-5, 0.3, 24.9, 25.1, 1e6]),
    "erfinv": (mp.erfinv, [1e-30, -0.3, 0.6, 1 - 2**-53]),
    "erfcinv": (erfcinv, [1e-40, 0.3, 1 - 2**-53, 1.9]),
    "normcdf": (mp.ncdf, [-9, -0.3, 2]),
    "normcdfinv": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), [1e-20, 0.3, 0.975]),
}


def test_host_functions_match_mpmath(cuda):
    calls = [(name, float(x)) for name, (_, arguments) in REFERENCES.items() for x in arguments]
    prints = "".join(f'printf("%a\\n", {name}({x!r}));' for name, x in calls)
    lines = cuda.run(f"int main() {{ {prints} }}").stdout.split()
    with mp.workprec(300):
        expected = {(name, x): float(REFERENCES[name][0](mp.mpf(x))) for name, x in calls}
    got = dict(zip(calls, map(float.fromhex, lines), strict=True))
    assert got == pytest.approx(expected, rel=2**-52, abs=0)
