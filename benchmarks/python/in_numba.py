"""Numba's parallel loops, in float32 throughout, with no bounds checks. Multiply-adds may fuse, as in the others."""

import math

import numba
import numpy as np
from numba import float32 as f32
from numba import prange

parallel = numba.njit(parallel=True, fastmath={"contract"}, error_model="numpy")


@parallel
def saxpy(a, x, y, out):
    for i in prange(len(out)):
        out[i] = f32(a) * x[i] + y[i]


@numba.njit(fastmath={"contract"})
def normal_cdf(x):
    return f32(0.5) + f32(0.5) * math.erf(x * f32(0.70710678))


@parallel
def black_scholes(spot, strike, years, rate, volatility, call):
    r, v = f32(rate), f32(volatility)
    for i in prange(len(call)):
        s, k, t = spot[i], strike[i], years[i]
        spread = v * math.sqrt(t)
        d1 = (math.log(s / k) + (r + f32(0.5) * v * v) * t) / spread
        call[i] = s * normal_cdf(d1) - k * math.exp(-r * t) * normal_cdf(d1 - spread)


@parallel
def stencil(x, out):
    for r in prange(len(out)):
        for c in range(out.shape[1]):
            around = x[r + 1, c] + x[r + 1, c + 2] + x[r, c + 1] + x[r + 2, c + 1]
            out[r, c] = f32(0.5) * x[r + 1, c + 1] + f32(0.125) * around


@parallel
def softmax(x, out):
    for r in prange(len(x)):
        largest, total = x[r, 0], f32(0)
        for c in range(x.shape[1]):
            largest = max(largest, x[r, c])
        for c in range(x.shape[1]):
            out[r, c] = math.exp(x[r, c] - largest)
            total += out[r, c]
        for c in range(x.shape[1]):
            out[r, c] *= f32(1) / total


@parallel
def mandelbrot(pixel, limit, out):
    for r in prange(len(out)):
        for c in range(out.shape[1]):
            cr, ci = f32(c) * f32(pixel) - f32(2), f32(r) * f32(pixel) - f32(1.5)
            zr, zi, steps = f32(0), f32(0), 0
            while steps < limit and zr * zr + zi * zi <= f32(4):
                zr, zi = zr * zr - zi * zi + cr, f32(2) * zr * zi + ci
                steps += 1
            out[r, c] = steps


@parallel
def potential(x, y, z, mass, softening, out):
    for i in prange(len(out)):
        px, py, pz, total = x[i], y[i], z[i], f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - px, y[j] - py, z[j] - pz
            total += mass[j] / math.sqrt(dx * dx + dy * dy + dz * dz + f32(softening))
        out[i] = total


class Contender:
    upload = download = staticmethod(np.copy)

    def __init__(self, device: str) -> None:
        self.synchronize = lambda: None

    def launch(self, name, *arguments):
        globals()[name](*arguments)
