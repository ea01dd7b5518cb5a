"""Safe Python: no kernel here has `unsafe`."""

import math

import heddle as hd
from heddle import DisjointSlice, DisjointSlice2D, Slice, Slice2D, f32, i32


@hd.kernel
def saxpy(a: f32, x: Slice[f32], y: Slice[f32], out: DisjointSlice[f32]) -> None:
    for i in hd.thread.grid_stride(len(out)):
        out[i] = a * x[i] + y[i]


@hd.device
def normal_cdf(x: f32) -> f32:
    return 0.5 + 0.5 * math.erf(x * 0.70710678)


@hd.kernel
def black_scholes(
    spot: Slice[f32], strike: Slice[f32], years: Slice[f32], rate: f32, volatility: f32, call: DisjointSlice[f32]
) -> None:
    for i in hd.thread.grid_stride(len(call)):
        s, k, t = spot[i], strike[i], years[i]
        spread = volatility * math.sqrt(t)
        d1 = (math.log(s / k) + (rate + 0.5 * volatility * volatility) * t) / spread
        call[i] = s * normal_cdf(d1) - k * math.exp(-rate * t) * normal_cdf(d1 - spread)


@hd.kernel
def stencil(x: Slice2D[f32], out: DisjointSlice2D[f32]) -> None:
    for at in hd.block.row(out.columns):
        r, c = at
        out[at] = 0.5 * x[r + 1, c + 1] + 0.125 * (x[r + 1, c] + x[r + 1, c + 2] + x[r, c + 1] + x[r + 2, c + 1])


@hd.kernel
def softmax(x: Slice2D[f32], out: DisjointSlice2D[f32]) -> None:
    largest = f32(-math.inf)
    for at in hd.block.row(x.columns):
        largest = max(largest, x[at])
    largest = hd.block.max(largest)
    scale = 1 / hd.block.sum(sum(math.exp(x[at] - largest) for at in hd.block.row(x.columns)))
    for at in hd.block.row(x.columns):
        out[at] = math.exp(x[at] - largest) * scale


@hd.kernel
def mandelbrot(pixel: f32, limit: i32, out: DisjointSlice2D[i32]) -> None:
    at = hd.thread.index_2d()
    if at in out:
        cr, ci = at.column * pixel - 2, at.row * pixel - 1.5
        zr, zi, steps = f32(0), f32(0), i32(0)
        while steps < limit and zr * zr + zi * zi <= 4:
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
            steps += 1
        out[at] = steps


@hd.kernel
def potential(
    x: Slice[f32], y: Slice[f32], z: Slice[f32], mass: Slice[f32], softening: f32, out: DisjointSlice[f32]
) -> None:
    i = hd.thread.index_1d()
    if i in out:
        px, py, pz, total = x[i], y[i], z[i], f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - px, y[j] - py, z[j] - pz
            total += mass[j] * hd.rsqrt(dx * dx + dy * dy + dz * dz + softening)
        out[i] = total


def config_for(name: str, shape: tuple[int, ...]) -> hd.LaunchConfig:
    """A card needs several loads in flight from each thread. The twins are launched alike."""
    if name in ("saxpy", "black_scholes"):
        return hd.LaunchConfig.for_elements(shape[0] // 8)
    if name in ("stencil", "softmax"):
        return hd.LaunchConfig(shape[0], 512 if name == "stencil" else 128)
    return hd.LaunchConfig.for_2d(*shape) if len(shape) == 2 else hd.LaunchConfig.for_elements(*shape)


class Contender:
    def __init__(self, device: str) -> None:
        self.context = hd.Context(device)
        self.synchronize = self.context.synchronize

    def upload(self, array):
        return hd.DeviceBuffer.from_host(array, context=self.context)

    def download(self, buffer):
        return buffer.to_host()

    def launch(self, name, *arguments):
        globals()[name][config_for(name, arguments[-1].shape)](*arguments)
