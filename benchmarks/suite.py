"""The benchmarks. Each function describes the kernel of its name in `kernels/`, at a given size."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.problem import Array, Output, Problem

Describe = Callable[[Generator, int], Problem]
K, M = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Benchmark:
    describe: Describe
    sizes: dict[str, int]

    def problem(self, size: int) -> Problem:
        return self.describe(np.random.default_rng(0), size)


SUITE: dict[str, Benchmark] = {}


def benchmark(*, cpu: int, gpu: int) -> Callable[[Describe], Describe]:
    def register(describe: Describe) -> Describe:
        SUITE[describe.__name__] = Benchmark(describe, {"cpu": cpu, "gpu": gpu})
        return describe

    return register


def uniform(rng: Generator, *shape: int, low: float = 0.0, high: float = 1.0) -> Array:
    return rng.random(shape, dtype=np.float32) * (high - low) + low


def sample(rng: Generator, count: int, wanted: int) -> Array:
    """Random indices below `count`, and both ends, where mistakes gather."""
    return np.append(rng.integers(count, size=wanted), [0, count - 1])


def floats(expected: Array) -> Output:
    return Output(expected.size, np.float32, expected, tolerance=1e-5)


@benchmark(cpu=16 * M, gpu=64 * M)
def vector_add(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n), uniform(rng, n)
    return Problem.linear(n, a, b, Output(n, np.float32, a + b), np.int32(n))


@benchmark(cpu=4096, gpu=10240)
def stencil(rng: Generator, n: int) -> Problem:
    old = uniform(rng, n, n)
    new = np.zeros_like(old)
    neighbours = old[1:-1, :-2] + old[1:-1, 2:] + old[:-2, 1:-1] + old[2:, 1:-1]
    new[1:-1, 1:-1] = 0.5 * old[1:-1, 1:-1] + 0.125 * neighbours
    return Problem.square(n, (32, 8), old, floats(new), np.int32(n), np.int32(n))


def matrix_product(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n, n, low=-1), uniform(rng, n, n, low=-1)
    return Problem.square(n, (16, 16), a, b, floats(a @ b), np.int32(n))


@benchmark(cpu=480, gpu=2048)
def matmul_naive(rng: Generator, n: int) -> Problem:
    return matrix_product(rng, n)


@benchmark(cpu=768, gpu=2048)
def matmul_tiled(rng: Generator, n: int) -> Problem:
    return matrix_product(rng, n)


@benchmark(cpu=16 * M, gpu=64 * M)
def reduce_tree(rng: Generator, n: int) -> Problem:
    data = uniform(rng, n)
    return Problem.linear(n, data, floats(data.reshape(-1, 256).sum(axis=1)), np.int32(n))


@benchmark(cpu=16 * M, gpu=80 * M)
def reduce_shuffle(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n), uniform(rng, n)
    return Problem.linear(n, a, b, floats((a * b).reshape(-1, 256).sum(axis=1)), np.int32(n))


@benchmark(cpu=4 * M, gpu=64 * M)
def scan(rng: Generator, n: int) -> Problem:
    data = rng.integers(-1000, 1000, n, dtype=np.int32)
    sums = data.reshape(-1, 256).cumsum(axis=1, dtype=np.int32)
    return Problem.linear(n, data, Output(n, np.int32, sums), np.int32(n))


@benchmark(cpu=8 * M, gpu=512 * M)
def histogram(rng: Generator, n: int) -> Problem:
    data = rng.integers(256, size=n, dtype=np.uint8)
    counts = np.sum([np.bincount(part, minlength=256) for part in data.reshape(-1, M)], axis=0)
    return Problem((1024, 1), (256, 1), [data, Output(256, np.uint32, counts), np.int32(n)])


@benchmark(cpu=4096, gpu=10240)
def transpose(rng: Generator, n: int) -> Problem:
    matrix = uniform(rng, n, n)
    result = Output(n * n, np.float32, np.ascontiguousarray(matrix.T))
    return Problem((n // 32, n // 32), (32, 8), [matrix, result, np.int32(n)])


@benchmark(cpu=4 * K, gpu=40 * K)
def softmax(rng: Generator, rows: int) -> Problem:
    columns = 2048
    logits = uniform(rng, rows, columns, low=-4, high=4)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return Problem((rows, 1), (256, 1), [logits, floats(weights), np.int32(columns)])


@benchmark(cpu=8 * K, gpu=64 * K)
def nbody(rng: Generator, n: int) -> Problem:
    bodies, softening, chosen = uniform(rng, n, 4), np.float32(0.01), sample(rng, n, 128)
    offsets = bodies[None, :, :3].astype(np.float64) - bodies[chosen, None, :3]
    pulls = bodies[:, 3] * ((offsets**2).sum(axis=2) + softening) ** -1.5
    accelerations = np.einsum("ij,ijk->ik", pulls, offsets)
    result = Output(4 * n, np.float32, accelerations, at=4 * chosen[:, None] + np.arange(3), tolerance=1e-4)
    return Problem.linear(n, bodies, result, np.int32(n), softening)


@benchmark(cpu=1024, gpu=8192)
def mandelbrot(rng: Generator, n: int) -> Problem:
    limit, pixel, chosen = 256, np.float32(3 / n), sample(rng, n * n, 16 * K)
    c = (chosen % n * pixel - 2) + 1j * (chosen // n * pixel - 1.5)
    z, steps = np.zeros_like(c), np.zeros(c.size, np.int32)
    for _ in range(limit):
        inside = np.abs(z) <= 2
        z = np.where(inside, z * z + c, z)
        steps += inside
    result = Output(n * n, np.int32, steps, at=chosen, outliers=0.005)
    return Problem.square(n, (16, 16), result, np.int32(n), pixel, np.int32(limit))


@benchmark(cpu=512 * K, gpu=2 * M)
def spmv(rng: Generator, rows: int) -> Problem:
    starts = np.append(0, rng.integers(4, 29, rows).cumsum()).astype(np.int32)
    columns = rng.integers(rows, size=starts[-1], dtype=np.int32)
    values, x = uniform(rng, columns.size), uniform(rng, rows)
    y = np.add.reduceat(values * x[columns], starts[:-1])
    return Problem.linear(rows, starts, columns, values, x, floats(y), np.int32(rows))


@benchmark(cpu=4 * M, gpu=48 * M)
def black_scholes(rng: Generator, n: int) -> Problem:
    spot, strike = uniform(rng, n, low=5, high=50), uniform(rng, n, low=5, high=50)
    years = uniform(rng, n, low=0.25, high=10)
    rate, volatility, chosen = 0.02, 0.3, sample(rng, n, 16 * K)
    s, k, t = (column[chosen].astype(np.float64) for column in (spot, strike, years))
    normal_cdf = np.vectorize(lambda x: 0.5 * math.erfc(-x / math.sqrt(2)))
    spread = volatility * np.sqrt(t)
    d1 = (np.log(s / k) + (rate + volatility**2 / 2) * t) / spread
    call = s * normal_cdf(d1) - k * np.exp(-rate * t) * normal_cdf(d1 - spread)
    result = Output(n, np.float32, call, at=chosen, tolerance=1e-5)
    return Problem.linear(n, spot, strike, years, result, np.int32(n), np.float32(rate), np.float32(volatility))


@benchmark(cpu=64 * K, gpu=2 * M)
def orbits(rng: Generator, n: int) -> Problem:
    speeds, steps, dt, chosen = rng.uniform(0.8, 1.2, n), 100, 0.01, sample(rng, n, 4 * K)
    position, velocity = np.ones(chosen.size, complex), 1j * speeds[chosen]
    for _ in range(steps):
        velocity -= dt * position / np.abs(position) ** 3
        position += dt * velocity
    result = Output(n, np.float64, position.real, at=chosen, tolerance=1e-12)
    return Problem.linear(n, speeds, result, np.int32(n), np.int32(steps), np.float64(dt))


@benchmark(cpu=4 * M, gpu=16 * M)
def particles(rng: Generator, n: int) -> Problem:
    before, dt = uniform(rng, n, 6, low=-1), np.float32(0.01)
    after = before.copy()
    z, vz = after[:, 2], after[:, 5]
    vz[(z < 0) & (vz < 0)] *= -0.8
    vz -= 9.81 * dt
    after[:, :3] += after[:, 3:] * dt
    return Problem.linear(n, before, floats(after), np.int32(n), dt)


@benchmark(cpu=M, gpu=16 * M)
def bfs(rng: Generator, n: int) -> Problem:
    counts = rng.integers(2, 15, n, dtype=np.int32)
    vertices = np.stack([counts.cumsum() - counts, counts], axis=1).astype(np.int32)
    edges, levels = rng.integers(n, size=counts.sum(), dtype=np.int32), rng.integers(-1, 3, n, dtype=np.int32)
    reached = np.zeros(n, np.uint8)
    reached[edges[np.repeat(levels == 2, counts)]] = 1
    result = Output(n, np.uint8, reached & (levels < 0))
    return Problem.linear(n, vertices, edges, levels, result, np.int32(2), np.int32(n))


@benchmark(cpu=200_000, gpu=2_000_000)
def kmeans(rng: Generator, n: int) -> Problem:
    features, centres, chosen = uniform(rng, 24, n), uniform(rng, 32, 24), sample(rng, n, 4 * K)
    nearest = ((features.T[chosen, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    result = Output(n, np.int32, nearest, at=chosen, outliers=0.001)
    return Problem.linear(n, features, centres, result, np.int32(n), np.int32(24), np.int32(32))


@benchmark(cpu=768, gpu=4096)
def raytrace(rng: Generator, side: int) -> Problem:
    spheres, chosen = uniform(rng, 48, 5), sample(rng, side * side, 4 * K)
    spheres = (spheres * [10, 10, 5, 0.6, 0.5] + [-5, -5, 4, 0.3, 0.5]).astype(np.float32)
    centres, radii, shines = spheres[:, :3], spheres[:, 3], spheres[:, 4]
    direction = np.stack([chosen % side * 2 / side - 1, chosen // side * 2 / side - 1, np.ones(chosen.size)], axis=1)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    origin, light = np.zeros_like(direction), np.ones(chosen.size)
    for _ in range(4):
        offsets = origin[:, None] - centres
        b = np.einsum("ijk,ik->ij", offsets, direction)
        discriminant = b * b - (offsets**2).sum(axis=2) + radii**2
        t = -b - np.sqrt(np.abs(discriminant))
        t[(discriminant <= 0) | (t <= 0.01)] = np.inf
        rays = np.flatnonzero(np.isfinite(t.min(axis=1)))
        hits = t[rays].argmin(axis=1)
        origin[rays] += direction[rays] * t[rays, hits, None]
        normal = (origin[rays] - centres[hits]) / radii[hits, None]
        direction[rays] -= 2 * (direction[rays] * normal).sum(axis=1, keepdims=True) * normal
        light[rays] *= shines[hits]
    image = light * (0.6 + 0.4 * direction[:, 1])
    result = Output(side * side, np.float32, image, at=chosen, tolerance=1e-2, outliers=0.01)
    return Problem.square(side, (8, 8), spheres, result, np.int32(side), np.int32(len(spheres)))


@benchmark(cpu=200, gpu=400)
def heat3d(rng: Generator, n: int) -> Problem:
    before, rate = rng.random((n, n, n)), np.float64(0.1)
    walled = np.pad(before, 1, "edge")
    around = sum(np.roll(walled, step, axis) for step in (-1, 1) for axis in range(3))
    after = before + rate * (np.asarray(around)[1:-1, 1:-1, 1:-1] - 6 * before)
    result = Output(n**3, np.float64, after, tolerance=1e-12)
    return Problem((n // 8, n // 8, n // 4), (8, 8, 4), [before, result, np.int32(n), rate])


@benchmark(cpu=3000, gpu=8000)
def dct8x8(rng: Generator, side: int) -> Problem:
    image, steps = uniform(rng, side, side), np.arange(8)
    basis = (np.cos(np.outer(steps, 2 * steps + 1) * np.pi / 16) / 2).astype(np.float32)
    basis[0] /= math.sqrt(2)
    tiles = basis @ image.reshape(side // 8, 8, side // 8, 8).swapaxes(1, 2) @ basis.T
    return Problem.square(side, (8, 8), image, basis, floats(tiles.swapaxes(1, 2)), np.int32(side))


@benchmark(cpu=3000, gpu=10_000)
def sobel(rng: Generator, side: int) -> Problem:
    image = rng.integers(256, size=(side, side), dtype=np.uint8)
    wide = np.pad(image, 1, "edge").astype(np.int16)
    across, down = wide[:, 2:] - wide[:, :-2], wide[2:] - wide[:-2]
    across, down = across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    edges = Output(side * side, np.uint8, np.minimum((np.abs(across) + np.abs(down)) // 4, 255))
    return Problem.square(side, (16, 16), image, edges, np.int32(side), np.int32(side))


@benchmark(cpu=256 * K, gpu=16 * M)
def deposit(rng: Generator, n: int) -> Problem:
    side = 512
    xs, ys = uniform(rng, 2, n, high=side - 1.01)
    cells, right, up = ys.astype(int) * side + xs.astype(int), xs % 1, ys % 1
    shares = {0: (1 - right) * (1 - up), 1: right * (1 - up), side: (1 - right) * up, side + 1: right * up}
    density = np.sum([np.bincount(cells + at, share, side * side) for at, share in shares.items()], axis=0)
    return Problem.linear(n, xs, ys, floats(density), np.int32(n), np.int32(side))


@benchmark(cpu=256, gpu=512)
def shortest_paths(rng: Generator, n: int) -> Problem:
    edges = rng.integers(1, 1000, (n, n), dtype=np.int32) * (1 - np.eye(n, dtype=np.int32))
    distances = edges
    for through in range(n):
        distances = np.minimum(distances, distances[:, through, None] + distances[through])
    result = Output(n * n, np.int32, distances, initial=edges)
    return replace(Problem.square(n, (16, 16), result, np.int32(n), np.int32(0)), launches=n)


@benchmark(cpu=40, gpu=100)
def lennard_jones(rng: Generator, side: int) -> Problem:
    n, cutoff, chosen = side**3, np.float64(6.25), sample(rng, side**3, K)
    positions = 1.1 * np.indices((side,) * 3).reshape(3, n).T + rng.uniform(-0.1, 0.1, (n, 3))
    steps = (np.indices((5, 5, 5)).reshape(3, -1).T - 2) @ [side * side, side, 1]
    steps = rng.permuted(np.tile(steps[steps != 0].astype(np.int32)[:, None], n), axis=0)[:64]
    neighbours = (np.arange(n, dtype=np.int32) + steps) % n
    offsets = positions[chosen] - positions[neighbours[:, chosen]]
    squared = (offsets**2).sum(axis=2, keepdims=True)
    forces = ((squared < cutoff) * (48 * squared**-7 - 24 * squared**-4) * offsets).sum(axis=0)
    result = Output(3 * n, np.float64, forces, at=3 * chosen[:, None] + np.arange(3), tolerance=1e-10)
    return Problem.linear(n, np.ascontiguousarray(positions), neighbours, result, np.int32(n), np.int32(64), cutoff)


@benchmark(cpu=64 * K, gpu=M)
def crc32(rng: Generator, n: int) -> Problem:
    packets, chosen = rng.integers(256, size=(n, 200), dtype=np.uint8), sample(rng, n, 4 * K)
    result = Output(n, np.uint32, np.array([zlib.crc32(packets[each].tobytes()) for each in chosen]), at=chosen)
    return Problem.linear(n, packets, result, np.int32(n), np.int32(200))
