"""PyTorch's tensors pass without a copy, in order with its streams."""

import pytest
import torch
from support.kernels import scale

import heddle as hd

COUNT = 1 << 20
CONFIG = hd.LaunchConfig.for_elements(COUNT)


@pytest.fixture
def card(device):
    if device.kind == "cpu":
        pytest.skip("prebuilding")


def on_card(test):
    return pytest.mark.parametrize("device", [pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True)(
        pytest.mark.usefixtures("card")(test)
    )


def test_tensors_are_written_in_place(device):
    x = torch.arange(COUNT, dtype=torch.float32, device=device.kind)
    out = torch.zeros_like(x)
    for factor in (2.0, 3.0):
        scale[CONFIG](x, factor, out)
        assert torch.equal(out, x * factor)
    for bad, message in ((x.double(), "holds float64"), (x.view(2, -1).T, "not contiguous"), (out, "overlaps")):
        with pytest.raises(hd.LaunchError, match=message):
            scale[CONFIG](bad, 1.0, out)
    with pytest.raises(hd.LaunchError, match="on the device 'meta'"):
        scale[CONFIG](x.to("meta"), 1.0, out)


@pytest.mark.parametrize("name", ["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats_round_as_in_pytorch(device, name):
    @hd.kernel
    def narrow(x: hd.Slice[hd.f32], out: hd.DisjointSlice):
        i = hd.thread.index_1d()
        out[i] = x[i]

    x = torch.linspace(-3, 3, 4096, device=device.kind) ** 5
    out = torch.empty_like(x, dtype=getattr(torch, name))
    narrow[hd.LaunchConfig.for_elements(4096)](x, out)
    assert torch.equal(out.float(), x.to(out.dtype).float())


def test_autograd_notices_a_written_tensor(device):
    weight, x = torch.ones(4, device=device.kind, requires_grad=True), torch.ones(4, device=device.kind)
    for _ in range(3):
        total = (weight * x).sum()
        scale[CONFIG](torch.ones_like(x), 7.0, x)
        with pytest.raises(RuntimeError, match="inplace"):
            total.backward()


def test_a_lazy_launch_notices_a_resized_tensor(device):
    out = torch.zeros(4, device=device.kind)
    operation = scale[CONFIG].lazy(torch.ones_like(out), 7.0, out)
    out.resize_(4000)
    with pytest.raises(hd.LaunchError, match="`out` has been resized"):
        operation.sync()


def test_pytorch_shares_a_buffer(device):
    buffer = hd.DeviceBuffer.zeroed(4, hd.f32)
    torch.from_dlpack(buffer).add_(2)
    assert buffer.to_host().tolist() == [2] * 4


@on_card
@pytest.mark.parametrize("own_stream", [False, True])
def test_a_launch_keeps_order_with_the_current_stream(device, own_stream):
    where = (CONFIG, hd.Stream()) if own_stream else CONFIG
    with torch.cuda.stream(torch.cuda.Stream()):
        x, out = torch.zeros(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")
        for step in (1, 2, 3):
            torch.cuda._sleep(20_000_000)
            x += 1
            scale[where](x, 2.0, out)
            assert out.min().item() == 2 * step


@on_card
def test_the_cuda_array_interface_goes_both_ways(device):
    class Foreign:
        def __init__(self, tensor):
            self.__cuda_array_interface__, self.owner = tensor.__cuda_array_interface__, tensor

    x, out = torch.ones(COUNT, device="cuda"), hd.DeviceBuffer.zeroed(COUNT, hd.f32)
    scale[CONFIG](Foreign(x), 4.0, out)
    assert torch.as_tensor(out, device="cuda").min().item() == 4


@on_card
def test_a_fault_is_told_to_one_who_waits_by_other_means(device):
    x, out = torch.ones(COUNT, device="cuda"), torch.ones(COUNT, device="cuda")
    scale[CONFIG](x[:9], 1.0, out)
    torch.cuda.synchronize()
    with pytest.raises(hd.KernelError, match="which has 9 elements"):
        scale[CONFIG](x, 1.0, out)
    scale[CONFIG](x, 5.0, out)
    assert out.min().item() == 5


@on_card
def test_arrays_of_two_devices_are_refused(device):
    with pytest.raises(hd.LaunchError, match="is on cuda:0, but `out` is on cpu"):
        scale[CONFIG](torch.ones(4, device="cuda"), 1.0, hd.DeviceBuffer.zeroed(4, hd.f32, context=hd.Context("cpu")))


@on_card
def test_cupy_arrays_are_used_in_place_and_in_order(device):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(torch.arange(COUNT, dtype=torch.float32).numpy())
        out = cupy.zeros_like(x)
        scale[CONFIG](x, 2.0, out)
        assert (out.get() == 2 * x.get()).all()
