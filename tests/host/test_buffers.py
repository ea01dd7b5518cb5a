"""Buffers, streams and events."""

import gc
from dataclasses import dataclass

import numpy as np
import pytest
from support.kernels import floats, scale

import heddle as hd

CONFIG = hd.LaunchConfig.for_elements(4096)


def test_a_buffer_keeps_its_shape_and_dtype(device):
    array = np.arange(24, dtype=np.int16).reshape(4, 6)
    buffer = hd.DeviceBuffer.from_host(array.T)
    assert (buffer.shape, buffer.dtype, buffer.context) == ((6, 4), np.int16, device)
    assert np.array_equal(buffer.to_host(), array.T)
    assert np.array_equal(buffer[2:4].reshape(-1).to_host(), array.T[2:4].ravel())
    assert hd.DeviceBuffer.zeroed((2, 0), hd.f32).to_host().shape == (2, 0)


def test_a_buffers_extent_cannot_be_assigned(device):
    with pytest.raises(AttributeError, match="cannot be changed"):
        hd.DeviceBuffer.zeroed(4, hd.f32).shape = (4, 4)


def test_a_buffer_of_structs_is_laid_out_as_in_c(device):
    @dataclass
    class Item:
        flag: hd.u8
        weight: hd.f64

    assert hd.DeviceBuffer.zeroed(3, Item).to_host().tolist() == [(0, 0.0)] * 3
    assert hd.dtype(Item).itemsize == 16


def test_buffers_and_host_arrays_mix(device):
    middle, out = hd.DeviceBuffer.zeroed(4096, hd.f32), floats(4096)
    for factor in (2.0, 3.0):
        scale[CONFIG](floats(4096), factor, middle)
        scale[CONFIG](middle, 5.0, out)
        assert np.array_equal(out, floats(4096) * 5 * factor)


def test_views_of_one_buffer_overlap(device):
    buffer = hd.DeviceBuffer.zeroed(4096, hd.f32)
    for _ in range(2):
        scale[CONFIG](buffer[:2048], 1.0, buffer[2048:])
    with pytest.raises(hd.LaunchError, match="overlaps"):
        scale[CONFIG](buffer[:2049], 1.0, buffer[2048:])


def test_a_dropped_buffer_outlives_its_launch(device):
    stream, value = hd.Stream(), hd.DeviceBuffer.from_host(np.ones(1 << 18, np.float32))
    for _ in range(20):
        following = hd.DeviceBuffer.empty(1 << 18, hd.f32)
        scale[hd.LaunchConfig.for_elements(1 << 18), stream](value, 2.0, following)
        value = following
    assert (value.to_host() == 2**20).all()


def test_dropped_buffers_are_freed(device):
    for _ in range(2 * device.memory()[1] >> 30):
        assert hd.DeviceBuffer.empty(1 << 30, hd.u8).nbytes == 1 << 30
    gc.collect()


def test_events_order_streams_and_tell_the_time(device):
    first, second = hd.Stream(), hd.Stream()
    a, b, c = hd.DeviceBuffer.from_host(floats(4096)), *(hd.DeviceBuffer.zeroed(4096, hd.f32) for _ in "bc")
    start = first.record()
    scale[CONFIG, first](a, 2.0, b)
    second.wait(first.record())
    scale[CONFIG, second](b, 3.0, c)
    end = second.record()
    assert 0 <= end.milliseconds_since(start) < 60_000
    assert end.is_done() and second.is_done()
    assert np.array_equal(c.to_host(stream=second), floats(4096) * 6)


@pytest.mark.parametrize("wait", ["buffer", "stream", "event", "context"])
def test_a_fault_is_raised_once_by_whatever_waits(device, wait):
    stream, x, out = hd.Stream(), hd.DeviceBuffer.zeroed(4096, hd.f32), hd.DeviceBuffer.zeroed(4096, hd.f32)
    scale[CONFIG, stream](x, 1.0, out)
    scale[CONFIG, stream](x[:5], 1.0, out)
    waits = {"buffer": out.to_host, "stream": stream.synchronize, "event": stream.record().synchronize}
    with pytest.raises(hd.KernelError, match="which has 5 elements"):
        waits.get(wait, device.synchronize)()
    device.synchronize()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: hd.DeviceBuffer.zeroed(-1, hd.f32), "negative extent"),
        (lambda: hd.DeviceBuffer.zeroed(4, complex), "no type for complex128"),
        (lambda: hd.DeviceBuffer.zeroed(1 << 50, hd.f32), "cannot allocate"),
        (lambda: hd.DeviceBuffer.zeroed(4, hd.f32).copy_from(np.zeros(4)), "cannot copy between"),
        (lambda: hd.DeviceBuffer.zeroed(4, hd.f32).reshape(3), "cannot take the shape"),
        (lambda: hd.Context("tpu"), "there is no device 'tpu'"),
        (lambda: hd.Context("cuda:99"), "cannot open the device 'cuda:99'"),
    ],
)
def test_misuse_is_named(device, attempt, message):
    with pytest.raises(hd.HeddleError, match=message):
        attempt()


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_dlpack_array_is_written_in_place(device):
    on_host, on_device = floats(4096), hd.DeviceBuffer.zeroed(4096, hd.f32)
    scale[CONFIG](OnlyDlpack(floats(4096)), 2.0, OnlyDlpack(on_device))
    scale[CONFIG](OnlyDlpack(on_device), 2.0, OnlyDlpack(on_host))
    assert np.array_equal(on_host, floats(4096) * 4)


def test_numpy_shares_a_buffer_on_the_cpu():
    buffer = hd.DeviceBuffer.from_host(floats(4), context=hd.Context("cpu"))
    np.from_dlpack(buffer)[1] = 9
    assert buffer.to_host().tolist() == [0, 9, 2, 3]
