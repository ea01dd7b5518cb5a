"""Triton, written its own way: a program takes a tile. Its division, `exp` and `sqrt` are approximate by default."""

import torch
import triton
import triton.language as tl


@triton.jit
def saxpy(a, x, y, out, n, TILE: tl.constexpr):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(out + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def normal_cdf(x):
    return 0.5 + 0.5 * tl.erf(x * 0.70710678)


@triton.jit
def black_scholes(spot, strike, years, rate, volatility, call, n, TILE: tl.constexpr):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    s, k, t = tl.load(spot + i, i < n), tl.load(strike + i, i < n), tl.load(years + i, i < n)
    spread = volatility * tl.sqrt(t)
    d1 = (tl.log(s / k) + (rate + 0.5 * volatility * volatility) * t) / spread
    tl.store(call + i, s * normal_cdf(d1) - k * tl.exp(-rate * t) * normal_cdf(d1 - spread), i < n)


@triton.jit
def stencil(x, out, rows, columns, TILE: tl.constexpr):
    r, c = tl.program_id(1), tl.program_id(0) * TILE + tl.arange(0, TILE)
    width, inside = columns + 2, c < columns
    centre = x + (r + 1) * width + c + 1
    around = tl.load(centre - 1, inside) + tl.load(centre + 1, inside)
    around += tl.load(centre - width, inside) + tl.load(centre + width, inside)
    tl.store(out + r * columns + c, 0.5 * tl.load(centre, inside) + 0.125 * around, inside)


@triton.jit
def softmax(x, out, rows, columns, TILE: tl.constexpr):
    c = tl.arange(0, TILE)
    row = tl.load(x + tl.program_id(0) * columns + c, c < columns, -float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * columns + c, weights / tl.sum(weights), c < columns)


@triton.jit
def mandelbrot(pixel, limit, out, rows, columns, TILE: tl.constexpr):
    r, c = tl.program_id(1), tl.program_id(0) * TILE + tl.arange(0, TILE)
    cr, ci = c * pixel - 2, r * pixel - 1.5
    zr, zi = tl.zeros([TILE], tl.float32), tl.zeros([TILE], tl.float32)
    steps, inside, rounds = tl.zeros([TILE], tl.int32), tl.full([TILE], 1, tl.int32), 0
    while (rounds < limit) & (tl.max(inside) > 0):
        for _ in tl.static_range(8):  # Asking the whole tile is costly, so it is asked every eighth round.
            inside = tl.where((zr * zr + zi * zi <= 4) & (steps < limit), inside, 0)
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
            steps += inside
        rounds += 8
    tl.store(out + r * columns + c, steps, c < columns)


@triton.jit
def potential(x, y, z, mass, softening, out, n, TILE: tl.constexpr):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    px, py, pz = tl.load(x + i, i < n), tl.load(y + i, i < n), tl.load(z + i, i < n)
    total = tl.zeros([TILE], tl.float32)
    for j in tl.range(n, loop_unroll_factor=4):
        dx, dy, dz = tl.load(x + j) - px, tl.load(y + j) - py, tl.load(z + j) - pz
        total += tl.load(mass + j) * tl.rsqrt(dx * dx + dy * dy + dz * dz + softening)
    tl.store(out + i, total, i < n)


TILES = {"mandelbrot": 128, "potential": 128}


class Contender:
    def __init__(self, device: str) -> None:
        self.synchronize = torch.cuda.synchronize

    def upload(self, array):
        return torch.from_numpy(array).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def launch(self, name, *arguments):
        shape, tile = arguments[-1].shape, TILES.get(name, 1024)
        grid = triton.cdiv(shape[-1], tile), *shape[:-1]
        if name == "softmax":
            grid, tile = shape[:1], triton.next_power_of_2(shape[1])
        globals()[name][grid](*arguments, *shape, tile)
