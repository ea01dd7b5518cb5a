"""Lazy launches."""

import asyncio
import gc
import time
import weakref

import numpy as np
import pytest
from support.kernels import ONE_THREAD, floats, scale

import heddle as hd

CONFIG = hd.LaunchConfig.for_elements(256)
SLOW = 20_000_000


@hd.kernel
def append_digit(digit: hd.i64, rounds: hd.i64, number: hd.DisjointSlice[hd.i64]):
    i = hd.thread.index_1d()
    before, noise = number[i], hd.u32(1)
    for _ in range(rounds):
        noise = noise * noise + 7
    number[i] = before * 10 + digit + (noise == 2)


def scaled(x, factor):
    out = hd.DeviceBuffer.empty(x.shape, hd.f32)
    return scale[CONFIG].lazy(x, factor, out).giving(out)


def test_nothing_runs_until_it_is_asked_to_and_then_each_time(device):
    number = np.zeros(1, np.int64)
    operation = append_digit[ONE_THREAD].lazy(7, 0, number)
    device.synchronize()
    assert number[0] == 0
    assert [operation.sync(), operation.sync()] == [None, None]
    assert number[0] == 77


def test_arguments_are_checked_at_once(device):
    with pytest.raises(hd.LaunchError, match="must hold f32"):
        scale[CONFIG].lazy(np.zeros(4), 1.0, floats(4))


def test_operations_chain_and_zip(device):
    def branch(factor):
        return hd.upload(floats(256)).then(lambda x: scaled(x, factor)).then(hd.download)

    both = branch(2.0).zip(branch(3.0).map(np.sum)).then(lambda pair: hd.upload(pair[0] + pair[1])).then(hd.download)
    expected = floats(256) * 2 + floats(256).sum() * 3
    assert np.array_equal(both.sync(hd.StreamPool(2)), expected)
    assert np.array_equal(asyncio.run(both.run()), expected)


def test_a_long_chain_runs(device):
    x, y = hd.DeviceBuffer.from_host(floats(256)), hd.DeviceBuffer.zeroed(256, hd.f32)
    there, back, chain = scale[CONFIG].lazy(x, -1.0, y), scale[CONFIG].lazy(y, 1.0, x), hd.DeviceOperation.of(None)
    for _ in range(1001):
        chain = chain.then(there).then(back)
    assert np.array_equal(chain.then(hd.download(x)).sync(), -floats(256))


def test_operations_that_share_a_written_buffer_keep_their_order(device):
    number = hd.DeviceBuffer.zeroed(1, hd.i64)
    slow, quick = append_digit[ONE_THREAD].lazy(1, SLOW, number), append_digit[ONE_THREAD].lazy(2, 0, number[:1])
    _, between, _, after = slow.zip(hd.download(number), quick, hd.download(number)).sync()
    assert (between[0], after[0]) == (1, 12)

    async def apart():
        await asyncio.gather(slow.run(), quick.run(), slow.run(), quick.run())

    asyncio.run(apart())
    assert number.to_host()[0] == 121212


def test_the_event_loop_goes_on_and_a_cancelled_operation_keeps_its_memory(device):
    async def main():
        number = np.zeros(1, np.int64)
        task = asyncio.ensure_future(append_digit[ONE_THREAD].lazy(5, 10 * SLOW, number))
        alive = weakref.ref(number)
        await asyncio.sleep(0.01)
        assert not task.done()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        del task, number
        gc.collect()
        assert alive() is not None
        await append_digit[ONE_THREAD].lazy(6, 0, alive())
        return alive

    alive, deadline = asyncio.run(main()), time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        gc.collect()
    assert alive() is None


def test_a_fault_goes_to_its_own_operation(device):
    x = hd.DeviceBuffer.from_host(floats(256))
    failing = scale[CONFIG].lazy(x[:3], 1.0, hd.DeviceBuffer.zeroed(256, hd.f32)).map(lambda _: pytest.fail("went on"))

    async def main():
        return await asyncio.gather(failing, scaled(x, 2.0).then(hd.download), return_exceptions=True)

    error, result = asyncio.run(main())
    assert isinstance(error, hd.KernelError)
    assert np.array_equal(result, floats(256) * 2)


def test_a_launch_that_is_not_lazy_is_named(device):
    with pytest.raises(hd.HeddleError, match=r"\.lazy"):
        hd.upload(floats(4)).then(lambda x: scale[CONFIG](x, 1.0, floats(4))).sync()
