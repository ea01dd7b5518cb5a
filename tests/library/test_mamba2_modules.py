"""The PyTorch modules: against their steps, float64, and Hugging Face's Mamba-2."""

import copy

import pytest
import torch
from support.scans import assert_close, problem, recurrence

import heddle as hd
from heddle.library.mamba2 import Mamba2Block, Mamba2Layer, Mamba2Model, operators, pure


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def tensors(length, dtype=torch.float32):
    return {name: torch.from_numpy(each).to(dtype) for name, each in problem("f32", length, 3, 2).items()}


def in_float64(module):
    return copy.deepcopy(module).double()


@pytest.mark.parametrize("length", [0, 1, 64, 150])
def test_the_pure_scan_is_the_recurrence(length):
    found = [each.numpy() for each in pure.scan(**tensors(length, torch.float64))]
    assert_close("f32", found, recurrence(**problem("f32", length, 3, 2)))


@pytest.mark.parametrize("use_kernels", [True, False])
@pytest.mark.parametrize("make", [Mamba2Layer, Mamba2Block])
def test_a_full_pass_pieces_and_steps_agree(device, make, use_kernels):
    module, x = make(d_model=32, d_state=16, d_conv=4, groups=2, use_kernels=use_kernels), torch.randn(2, 83, 32)
    module, x = module.to(device.kind), x.to(device.kind)
    expected, last = in_float64(module)(x.double())
    for cuts in ([83], [2, 0, 70, 11], [1] * 83):
        state, outputs = None, []
        for piece in x.split(cuts, 1):
            y, state = module(piece[:, 0] if cuts[0] == 1 else piece, recurrent_state=state)
            outputs.append(y.view(piece.shape))
        torch.testing.assert_close(
            (torch.cat(outputs, 1), state), (expected, last), rtol=1e-4, atol=1e-4, check_dtype=False
        )


def test_the_default_layer_runs_the_kernels_in_bfloat16(device):
    layer, x = Mamba2Layer().to(device.kind, torch.bfloat16), torch.randn(1, 300, 512).to(device.kind, torch.bfloat16)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        y, _ = layer(x)
    assert {"heddle::mamba2_scan", "heddle::mamba2_causal_conv"} <= {event.name for event in profile.events()}
    torch.testing.assert_close(y.double(), in_float64(layer)(x.double())[0], rtol=0.03, atol=0.03)


@pytest.mark.parametrize("groups", [1, 2])
def test_hugging_faces_model_agrees(groups):
    from transformers import Mamba2Config, Mamba2ForCausalLM

    sizes = {
        "hidden_size": 32,
        "num_heads": 4,
        "head_dim": 16,
        "state_size": 8,
        "num_hidden_layers": 2,
        "vocab_size": 50,
    }
    theirs = Mamba2ForCausalLM(Mamba2Config(**sizes, n_groups=groups, chunk_size=16, use_bias=groups == 2)).eval()
    with torch.no_grad():
        for parameter in theirs.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        ours, tokens = Mamba2Model.from_hugging_face(theirs), torch.randint(50, (2, 71))
        expected = theirs(tokens).logits
        logits, state = ours(tokens[:, :70])
        torch.testing.assert_close(logits, expected[:, :70], rtol=1e-4, atol=1e-4)
        torch.testing.assert_close(ours(tokens[:, 70], recurrent_state=state)[0], expected[:, 70], rtol=1e-4, atol=1e-4)


def test_the_pure_gradients_agree_with_differences():
    given = [each[:1] if each.ndim > 1 else each for each in tensors(7, torch.float64).values()]
    assert torch.autograd.gradcheck(
        lambda *all: pure.scan(*all, chunk=4), [each.requires_grad_() for each in given], fast_mode=True
    )


def test_gradients_through_the_kernels_and_the_state(device):
    model, tokens = Mamba2Model(16, 2, 30).to(device.kind), torch.randint(30, (2, 75), device=device.kind)
    exact = in_float64(model)
    exact(tokens)[0][:, 40:].sin().sum().backward()
    model(tokens[:, 40:], recurrent_state=model(tokens[:, :40])[1])[0].sin().sum().backward()
    for own, right in zip(model.parameters(), exact.parameters(), strict=True):
        torch.testing.assert_close(own.grad.double(), right.grad, rtol=0, atol=1e-3 * right.grad.abs().max().item())


def test_other_ways_to_differentiate_agree():
    layer, x = Mamba2Layer(8, 5, 3), torch.randn(2, 9, 8, requires_grad=True)

    def derivatives():
        with torch.autograd.graph.save_on_cpu():
            (first,) = torch.autograd.grad(layer(x)[0].sin().sum(), x, create_graph=True)
            second = torch.autograd.grad(first.square().sum(), x)
        with torch.autograd.forward_ad.dual_level():
            forward = torch.autograd.forward_ad.unpack_dual(layer(torch.autograd.forward_ad.make_dual(x, x))[0]).tangent
        return first, second, forward, torch.func.grad(lambda x: layer(x)[0].sum())(x)

    with_kernels = derivatives()
    layer.use_kernels = False
    torch.testing.assert_close(with_kernels, derivatives(), rtol=1e-3, atol=1e-3)


def test_small_gradients_pass_through_fp8():
    given = tensors(5)
    narrow = {name: given[name].to(torch.float8_e4m3fn) for name in "xbc"}
    dt, wide = given["dt"].requires_grad_(), {name: each.float() for name, each in narrow.items()}
    found, right = (torch.autograd.grad(1e-4 * operators.scan(**given | own)[0].sum(), dt) for own in (narrow, wide))
    torch.testing.assert_close(found, right, rtol=1e-4, atol=0)


def test_a_state_can_be_saved_and_a_layer_sized_without_memory(tmp_path):
    torch.save(state := Mamba2Layer(8)(torch.ones(1, 8))[1], tmp_path / "state")
    torch.testing.assert_close(torch.load(tmp_path / "state"), state)
    assert Mamba2Layer(8).to("meta")(torch.ones(1, 3, 8, device="meta"))[0].shape == (1, 3, 8)


def test_the_operators_pass_pytorchs_own_checks():
    given = [each.requires_grad_() for each in tensors(5).values()]
    convolved = [torch.randn(*shape, requires_grad=True) for shape in ((2, 5, 3), (3, 4), (3,), (2, 3, 3))]
    for operator, arguments in ((operators.scan, given), (operators.causal_conv, convolved)):
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}
        assert set(torch.library.opcheck(operator, arguments[:-2], test_utils="test_faketensor").values()) == {
            "SUCCESS"
        }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Mamba2Layer(8)(torch.zeros(1, 2, 9)), r"\[batch, length, 8\] or \[batch, 8\], not \(1, 2, 9\)"),
        (lambda: Mamba2Block(8)(torch.zeros(2, 8), Mamba2Block(8)(torch.zeros(1, 8))[1]), "`recurrent_state` must be"),
        (lambda: Mamba2Layer(8, head_size=5), "16 channels do not make"),
        (lambda: Mamba2Layer(8, d_conv=0), "`d_conv` must be a whole number"),
        (lambda: Mamba2Model(8, 2, 9)(torch.zeros(1, 2)), "a tensor of integers"),
        (lambda: Mamba2Model(8, 2, 9)(torch.zeros(1, dtype=torch.long), []), "a state for each of 2 layers"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(hd.HeddleError, match=message):
        call()
