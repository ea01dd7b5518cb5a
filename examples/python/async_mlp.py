"""Batches go through a small network side by side, as lazy operations on a pool of streams."""

import asyncio
from typing import Any

import numpy as np
from numpy.typing import NDArray

import heddle as hd


@hd.kernel
def dense_relu(x: hd.Slice2D[hd.f32], weights: hd.Slice2D[hd.f32], out: hd.DisjointSlice2D[hd.f32]) -> None:
    at = hd.thread.index_2d()
    if at in out:
        out[at] = max(sum(x[at.row, k] * weights[k, at.column] for k in range(weights.rows)), 0)


def layer(x: hd.DeviceBuffer, weights: hd.DeviceBuffer) -> hd.DeviceOperation[hd.DeviceBuffer]:
    rows, columns = x.shape[0], weights.shape[1]
    out = hd.DeviceBuffer.empty((rows, columns), hd.f32)
    return dense_relu[hd.LaunchConfig.for_2d(rows, columns)].lazy(x, weights, out).giving(out)


async def main() -> None:
    random = np.random.default_rng(0)
    first, second = (random.standard_normal(shape, np.float32) for shape in ((64, 128), (128, 10)))
    batches = random.standard_normal((4, 32, 64), np.float32)
    hidden, final = await hd.upload(first).zip(hd.upload(second))

    async def predict(batch: NDArray[Any]) -> NDArray[Any]:
        return await hd.upload(batch).then(lambda x: layer(x, hidden)).then(lambda x: layer(x, final)).then(hd.download)

    scores = await asyncio.gather(*map(predict, batches))
    expected = np.maximum(np.maximum(batches @ first, 0) @ second, 0)
    print(f"{np.count_nonzero(np.isclose(scores, expected, atol=1e-3))} scores are right")


if __name__ == "__main__":
    asyncio.run(main())
