"""Mamba-2's problems and their float64 answers. Run as a script, it checks a few on the current device."""

import hashlib
import sys

import ml_dtypes
import numpy as np

from heddle.library import mamba2

TYPES = {
    "f32": (np.float32, 2e-6),
    "f16": (np.float16, 2e-3),
    "bf16": (ml_dtypes.bfloat16, 1.5e-2),
    "e4m3": (ml_dtypes.float8_e4m3fn, 2e-6),
}
FP8_DIGEST = "44d64ad0276fed51"
"""Of `fp8_digest()`, on every device."""


def recurrence(x, dt, a, b, c, d=None, state=None, scales=(1, 1, 1)):
    x, b, c = (np.asarray(each).astype(np.float64) * scale for each, scale in zip((x, b, c), scales, strict=True))
    b, c = (each.repeat(x.shape[2] // each.shape[2], axis=2) for each in (b, c))
    state = np.zeros((len(x), x.shape[2], b.shape[3], x.shape[3])) if state is None else state
    y = np.zeros_like(x) if d is None else d[:, None] * x
    for t in range(x.shape[1]):
        step = dt[:, t, :, None, None].astype(np.float64)
        state = np.exp(step * a[:, None, None]) * state + step * b[:, t, :, :, None] * x[:, t, :, None]
        y[:, t] += np.einsum("bhn,bhnp->bhp", c[:, t], state)
    return y, state


def problem(type, length, head_size, state_size, batch=2, heads=4, groups=2):
    """Only exact arithmetic makes it, so it is the same on every machine."""
    chance = np.random.default_rng(length)

    def drawn(*shape, dtype=np.float32):
        return (chance.integers(-2000, 2000, shape) / 1024).astype(dtype)

    b, c = drawn(2, batch, length, groups, state_size, dtype=TYPES[type][0])
    x, dt = drawn(batch, length, heads, head_size, dtype=TYPES[type][0]), np.square(drawn(batch, length, heads) / 4)
    a = -np.array([1 / 64, 1, 16, 900], np.float32)[:heads]
    return {
        "x": x,
        "dt": dt,
        "a": a,
        "b": b,
        "c": c,
        "d": drawn(heads),
        "state": drawn(batch, heads, state_size, head_size),
    }


def assert_close(type, found, expected):
    for own, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(
            own.astype(np.float64), right, rtol=0, atol=TYPES[type][1] * np.abs(right).max(initial=1)
        )


def check(type, *shape, without=(), **options):
    arguments = {name: array for name, array in problem(type, *shape).items() if name not in without}
    assert_close(type, mamba2.scan(**arguments, **options), recurrence(**arguments))


def check_convolution(type, length, width, has_extras=True):
    x, weight, bias, cache = (
        np.random.default_rng(n).standard_normal(shape).astype(dtype)
        for n, (shape, dtype) in enumerate(
            [((2, length, 150), TYPES[type][0]), ((150, width), "f"), (150, "f"), ((2, width - 1, 150), TYPES[type][0])]
        )
    )
    seen = np.concatenate([cache.astype(np.float64) * has_extras, x.astype(np.float64)], axis=1)
    total = sum(seen[:, k : k + length] * weight[:, k] for k in range(width)) + bias * has_extras
    found = mamba2.causal_conv(x, weight, *[bias, cache] * has_extras)
    assert_close(type, found, (total / (1 + np.exp(-total)), seen[:, length:]))


def fp8_digest():
    results = mamba2.scan(**problem("e4m3", 70, 40, 12), scales=(0.3, 1.7, 0.9))
    return hashlib.sha256(b"".join(each.tobytes() for each in results)).hexdigest()[:16]


if __name__ == "__main__":
    for segments in (1, 2):
        check("f16", 70, 32, 16, segments=segments)
        if "tensor_cores" in sys.argv:
            check("f16", 70, 32, 16, segments=segments, tensor_cores=True)
    check_convolution("f16", 40, 4)
    assert fp8_digest() == FP8_DIGEST
    print("right")
