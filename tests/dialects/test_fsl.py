import numpy as np
import pytest

import heddle as hd
from heddle.dialects.fsl import Carry, Machine
from heddle.errors import CompileError

STATES = """
states:
  low: [{to: high, when: "output[0] > 0.02 and state[0] > -1"}]
  high: [{to: rest, when: complete}, {to: low, when: "output[0] <= -1e-2"}]
  rest: [{to: low, when: norm >= 1e-3}]
tolerance: 1e-3
"""
SIZES = [(16, 512, 4, 1), (1, 1, 1, 1), (5, 33, 2, 7), (19, 70, 3, 4)]


def machine_of(step, d_state=3, d_model=4, d_conv=2, d_output=1, more=""):
    sizes = f"d_state: {d_state}\nd_model: {d_model}\nd_conv: {d_conv}\nd_output: {d_output}\n"
    return Machine.from_yaml(f"step: {step}\n{sizes}{more}{STATES}")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_same(trace, expected):
    np.testing.assert_allclose(trace.outputs, expected.outputs, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(trace.carry.states, expected.carry.states, rtol=1e-4, atol=1e-4)
    np.testing.assert_array_equal(trace.modes, expected.modes)
    np.testing.assert_array_equal(trace.carry.modes, expected.carry.modes)


@pytest.mark.parametrize("step", ["linear", "selective"])
@pytest.mark.parametrize("sizes", SIZES)
def test_the_kernel_equals_the_reference(device, step, sizes):
    machine, tokens = machine_of(step, *sizes), noise(7, 150, sizes[1])
    tokens[:, 30:140] = 0
    assert_same(trace := machine.run(tokens), machine.reference(tokens))
    assert {0, 1} <= set(trace.modes.ravel()) or machine.d_model == 1


def test_the_usual_sizes():
    machine = Machine.from_yaml("states: {only: }")
    assert (machine.d_model, machine.state_size) == (512, (16 + 3) * 512)


def test_a_linear_machine_by_hand(device):
    more = "weights: {A: [[0.5]], B: [[1, 2]], output: [[3]]}"
    tokens = np.zeros((1, 16, 2), np.float32)
    tokens[0, 1], tokens[0, 14] = (2, 1), (-1, 0)
    trace = machine_of("linear", 1, 2, more=more).run(tokens)
    assert trace.outputs[0, :4, 0].tolist() == [0, 12, 6, 3]
    assert trace.modes[0].tolist() == [0, *[1] * 12, 2, 0, 0]  # 4 / 2**12 is the first under 1e-3.


def test_a_selective_machine_follows_its_formulas(device, tmp_path):
    shapes = {"conv": (3, 5), "B": (2, 5), "C": (2, 5), "output": (1, 5), "dt_bias": (1,)}
    shapes |= dict.fromkeys(("conv_bias", "dt", "D", "gate"), (5,))
    w = {name: noise(*shape, seed=n).astype(float) for n, (name, shape) in enumerate(shapes.items())}
    for name, array in w.items():
        np.save(tmp_path / f"my {name}.npy", array)
    files = ", ".join(f"{name}: my {name}.npy" for name in w)
    (tmp_path / "m.yaml").write_text(f"d_state: 2\nd_model: 5\nd_conv: 3\nweights: {{A: -0.7, {files}}}{STATES}")
    tokens, state, expected = noise(1, 9, 5), np.zeros((2, 5)), []
    padded = np.concatenate([np.zeros((2, 5)), tokens[0]])

    def silu(x):
        return x / (1 + np.exp(-x))

    for t, u in enumerate(tokens[0]):
        x = silu(np.einsum("kd,kd->d", w["conv"], padded[t : t + 3]) + w["conv_bias"])
        dt = np.log1p(np.exp(w["dt"] @ u + w["dt_bias"][0]))
        state = np.exp(-0.7 * dt) * state + dt * np.outer(w["B"] @ u, x)
        expected.append(w["output"] @ ((w["C"] @ u @ state + w["D"] * x) * silu(w["gate"] * u)))
    np.testing.assert_allclose(Machine.read(tmp_path / "m.yaml").run(tokens).outputs[0], expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("step", ["linear", "selective"])
def test_a_run_goes_on_from_its_carry(device, step):
    machine, tokens = machine_of(step), noise(3, 20, 4)
    whole, first = machine.run(tokens), machine.run(tokens[:, :9].copy())
    before = first.carry.states.copy()
    second = machine.run(tokens[:, 9:].copy(), first.carry)
    assert np.array_equal(second.outputs, whole.outputs[:, 9:]) and np.array_equal(second.modes, whole.modes[:, 9:])
    assert np.array_equal(first.carry.states, before)
    assert_same(second, machine.reference(tokens[:, 9:], first.carry))


@pytest.mark.parametrize("shape", [(0, 5, 4), (2, 0, 4)])
def test_no_streams_or_no_tokens(shape):
    assert machine_of("linear").run(noise(*shape)).outputs.shape == (*shape[:2], 1)


def test_the_first_transition_that_holds_is_taken_and_the_shadowed_are_dropped():
    machine = Machine.from_yaml("""
        d_model: 1
        initial: on
        states:
          off: [{to: on}]
          on: [{to: off, when: norm >= 0}, {to: other, when: norm >= 0}, {to: other, when: complete}]
          other:
    """)
    assert machine.states == ["on", "off", "other"]
    assert (
        machine.run(noise(1, 4, 1)).modes.tolist() == machine.reference(noise(1, 4, 1)).modes.tolist() == [[1, 0] * 2]
    )
    assert (machine.lowered.source.count("= norm("), machine.lowered.source.count(" else ")) == (1, 3)


@pytest.mark.parametrize("step", ["linear", "selective"])
def test_mlir_reads_back(step):
    text, tokens = (machine := machine_of(step, 7, 40)).to_mlir(), noise(2, 9, 40)
    assert (again := Machine.from_mlir(text)).to_mlir() == text
    assert np.array_equal(again.run(tokens).outputs, machine.run(tokens).outputs)
    for name in ("mamba_step", "fsl.output_projection", "fsl.fsm_transition", "fsl.scan_complete", "!fsl.state<"):
        assert name in text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("fsl.scan_complete", "fsl.scan_finished", "fsl.scan_finished"),
        ("[0] : !fsl.token", "[1] : !fsl.token", "the index 1 is out of range"),
        ("fsl.norm %", "fsl.norm %absent", "is used before it is defined"),
        ('">="', '"=>"', "the relation is one of"),
        ("to [1, 2, 0, 0]", "to [1, 2, 0, 3]", "the mode 3 is out of range"),
        ('"rest"]', '"rest", "lost"]', "the state 'lost' is unreachable"),
        ("-> !fsl.matrix<3x3>", "-> !fsl.matrix<3x>", ""),
    ],
)
def test_an_error_in_mlir_has_its_line(old, new, cause):
    text = machine_of("linear").to_mlir()
    with pytest.raises(CompileError) as caught:
        Machine.from_mlir(text.replace(old, new, 1), "m.mlir")
    assert f"m.mlir:{text[: text.index(old)].count(chr(10)) + 1}:" in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "the file is empty"),
        ("d_model: 4", 1, "the key 'states' is missing"),
        ("states: {a: }\nd_stat: 4", 2, "'d_stat'"),
        ("states: {a: }\nstates: {b: }", 2, "given twice"),
        ("states:\n  a:\n  b:\n", 3, "the state 'b' is unreachable from 'a'"),
        ("states:\n  a:\n   - to: c\n", 3, "'c'"),
        ("states:\n  a:\n   - {to: a, when: norm = 3}\n", 3, "'norm = 3' is not like"),
        ("states:\n  a:\n   - {to: a, when: 'output[1] > 3'}\n", 3, "the index 1 is out of range"),
        ("states:\n  a:\n   - {to: a, when: norm > nan}\n", 3, "not a finite number"),
        ("states:\n  a:\n   - {to: a, when: output[0] > 3}\n", 3, "needs quotes"),
        ("states:\n  a:\n   - to: a\n   - to: b\n  b:", 4, "this transition is unreachable"),
        ("states: {a: }\ntolerance: -1", 2, "must be positive"),
        ("states: {a: }\n---\nseed: 1", 2, "expected a single document"),
        ("states: {a: }\nd_state: 1e9", 2, "d_state must be an integer from 1 to 128"),
        ("states: {a: }\nstep: linear\nd_state: 2\nweights:\n  A: [[1, 0],\n   [1]]", 6, "a row of A has 1 items"),
        ("states: {a: }\nweights: {B: absent.npy}", 2, "cannot read 'absent.npy'"),
        ("states: {a: }\nseed: [1\n", 3, "expected ','"),
        ("states: {a: }\nweights: &w {D: &d [*d]}", 2, "the sizes do not match"),
    ],
)
def test_an_error_in_yaml_has_its_line(text, line, cause):
    with pytest.raises(CompileError) as caught:
        Machine.from_yaml(text, "m.yaml")
    assert f"m.yaml:{line}:" in str(caught.value) and cause in str(caught.value)


@pytest.mark.parametrize("name", ["my machine.yaml", "my machine.mlir"])
def test_a_file_from_windows(tmp_path, name):
    clean = Machine.from_yaml(text := f"d_model: 3{STATES}")
    saved = (f"# café\n{text}" if name.endswith("yaml") else f"// café\n{clean.to_mlir()}").replace("\n", "\r\n")
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + saved.encode("latin-1"))
    assert Machine.read(tmp_path / name).to_mlir() == clean.to_mlir()


def test_tokens_and_carries_of_the_wrong_size_are_named():
    with pytest.raises(hd.LaunchError, match=r"\(streams, length, 4\), and not \(2, 3, 5\)"):
        machine_of("linear").run(noise(2, 3, 5))
    with pytest.raises(hd.LaunchError, match="the carry is for other streams"):
        machine_of("linear").run(noise(2, 3, 4), Carry(np.zeros(3, np.int32), noise(3, 3)))
    with pytest.raises(hd.LaunchError, match="modes must be from 0 to 2"):
        machine_of("linear").run(noise(1, 3, 4), Carry([7], noise(1, 3)))


def test_mlir_may_have_a_number_with_no_point():
    text = machine_of("linear").to_mlir().replace("rest", "1e5")
    assert "1.000000e-03" in text
    assert Machine.from_mlir("\ufeff" + text.replace("1.000000e-03", "1e-3")).to_mlir() == text


def test_a_file_of_weights_must_be_finite(tmp_path):
    np.save(tmp_path / "a.npy", [1e60])
    with pytest.raises(CompileError, match="not finite in 32 bits"):
        Machine.from_yaml("states: {a: }\nweights: {A: a.npy}", str(tmp_path / "m.yaml"))
