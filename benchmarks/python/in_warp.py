"""NVIDIA Warp, on the CPU, where it has no blocks: a thread takes a whole row of the softmax."""

import warp as wp

wp.config.enable_backward = False
Floats, Table = wp.array(dtype=float), wp.array2d(dtype=float)


@wp.kernel
def saxpy(a: float, x: Floats, y: Floats, out: Floats):
    i = wp.tid()
    out[i] = a * x[i] + y[i]


@wp.func
def normal_cdf(x: float):
    return 0.5 + 0.5 * wp.erf(x * 0.70710678)


@wp.kernel
def black_scholes(spot: Floats, strike: Floats, years: Floats, rate: float, volatility: float, call: Floats):
    i = wp.tid()
    s, k, t = spot[i], strike[i], years[i]
    spread = volatility * wp.sqrt(t)
    d1 = (wp.log(s / k) + (rate + 0.5 * volatility * volatility) * t) / spread
    call[i] = s * normal_cdf(d1) - k * wp.exp(-rate * t) * normal_cdf(d1 - spread)


@wp.kernel
def stencil(x: Table, out: Table):
    r, c = wp.tid()
    out[r, c] = 0.5 * x[r + 1, c + 1] + 0.125 * (x[r + 1, c] + x[r + 1, c + 2] + x[r, c + 1] + x[r + 2, c + 1])


@wp.kernel
def softmax(x: Table, out: Table):
    r = wp.tid()
    largest = wp.float32(-wp.inf)
    total = wp.float32(0.0)
    for c in range(x.shape[1]):
        largest = wp.max(largest, x[r, c])
    for c in range(x.shape[1]):
        weight = wp.exp(x[r, c] - largest)
        out[r, c] = weight
        total += weight
    for c in range(x.shape[1]):
        out[r, c] = out[r, c] * (1.0 / total)


@wp.kernel
def mandelbrot(pixel: float, limit: int, out: wp.array2d(dtype=int)):
    r, c = wp.tid()
    cr, ci = float(c) * pixel - 2.0, float(r) * pixel - 1.5
    zr = wp.float32(0.0)
    zi = wp.float32(0.0)
    steps = wp.int32(0)
    while steps < limit and zr * zr + zi * zi <= 4.0:
        following = zr * zr - zi * zi + cr
        zi = 2.0 * zr * zi + ci
        zr = following
        steps += 1
    out[r, c] = steps


@wp.kernel
def potential(x: Floats, y: Floats, z: Floats, mass: Floats, softening: float, out: Floats):
    i = wp.tid()
    px, py, pz = x[i], y[i], z[i]
    total = wp.float32(0.0)
    for j in range(x.shape[0]):
        dx, dy, dz = x[j] - px, y[j] - py, z[j] - pz
        total += mass[j] / wp.sqrt(dx * dx + dy * dy + dz * dz + softening)
    out[i] = total


class Contender:
    def __init__(self, device: str) -> None:
        self.device, self.synchronize = device, wp.synchronize

    def upload(self, array):
        return wp.array(array, device=self.device)

    def download(self, array):
        return array.numpy()

    def launch(self, name, *arguments):
        shape = arguments[-1].shape
        wp.launch(globals()[name], shape[0] if name == "softmax" else shape, arguments, device=self.device)
