"""`heddle quantum`, `fsl` and `waveform`. Each imports what it needs, so that `--help` needs nothing."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from heddle.errors import HeddleError
from heddle.whole_files import read_array, write_whole, write_whole_by

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_MOST_LINES = 32


def quantum(
    file: Annotated[Path, typer.Argument(help="OpenQASM, or .mlir.")],
    optimise: Annotated[bool, typer.Option("-O", "--optimise", help="Rewrite it first.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write .qasm, .mlir, .ll (QIR) or .npy (its state)."),
    ] = None,
    shots: int = 1000,
    seed: int | None = None,
    single: Annotated[bool, typer.Option("--single", help="Use complex64.")] = False,
    as_json: AsJson = False,
) -> None:
    """Simulate a quantum circuit, or convert it."""
    import numpy as np

    from heddle.dialects.quantum import Circuit, sample, state_vector

    given, dtype = Circuit.read(file), np.complex64 if single else np.complex128
    circuit = given.optimised() if optimise else given
    figures: dict[str, Any] = {"qubits": circuit.qubits, "gates": len(circuit.gates), "t_count": circuit.t_count}
    if output:
        texts = {".qasm": circuit.to_qasm, ".mlir": circuit.to_mlir, ".ll": circuit.to_qir}
        _write(output, texts | {".npy": lambda: state_vector(circuit, dtype)})
    else:
        figures["counts"] = sample(circuit, shots, seed, dtype)
    if as_json:
        return print(json.dumps(figures))
    before = f", from {len(given.gates):,} and {given.t_count:,}" * optimise
    print(f"{circuit.qubits} qubits; {figures['gates']:,} gates, with a T count of {circuit.t_count:,}{before}")
    ordered = sorted(figures.get("counts", {}).items(), key=lambda pair: -pair[1])
    _print_some([f"{bits}  {count}" for bits, count in ordered])


def fsl(
    file: Annotated[Path, typer.Argument(help="YAML, or .mlir.")],
    tokens: Annotated[Path | None, typer.Argument(help="A .npy of [stream][token][d_model], or of one stream.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write .mlir, .py or a .so; or with tokens, a .npz of the run."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a state machine that a state-space model steers, or build it."""
    import numpy as np

    from heddle.dialects.fsl import Machine

    machine = Machine.read(file)
    if tokens:
        given = read_array(tokens)
        trace = machine.run(np.ascontiguousarray(given[None] if given.ndim == 2 else given, np.float32))
        if output:
            _write(output, {".npz": lambda: {"outputs": trace.outputs, "modes": trace.modes, "states": machine.states}})
        places = np.argwhere(np.diff(trace.modes, prepend=0)).tolist()
        changes = [{"stream": s, "token": t, "to": machine.states[trace.modes[s, t]]} for s, t in places]
        if as_json:
            return print(json.dumps({"transitions": changes}))
        _print_some(
            [f"stream {each['stream']}, token {each['token']}: {each['to']}" for each in changes] or ["No transition"]
        )
    elif output and output.suffix in (".so", ".dylib"):
        from heddle.compiler.environment import options_from_environment
        from heddle.dialects.fsl.c_library import build_library

        print(*build_library(machine, output, options_from_environment("portable")), sep="\n")
    elif output:
        _write(output, {".mlir": machine.to_mlir, ".py": lambda: machine.lowered.source}, ".so")
    else:
        figures = {name: getattr(machine, name) for name in ("states", "d_model", "d_output", "state_size")}
        print(json.dumps(figures) if as_json else "\n".join(f"{name}: {value}" for name, value in figures.items()))


def waveform(
    latent: Annotated[
        str | None, typer.Option("-z", "--latent", metavar="1,0,-2|FILE.npy", help="One z, or a batch.")
    ] = None,
    fit: Annotated[Path | None, typer.Option(metavar="FILE.npy", help="Find the z of these samples.")] = None,
    weights: Annotated[Path | None, typer.Option("-W", "--weights", metavar="FILE.npy", help="[atom][latent].")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help=".npy, .wav, .png, .svg or .pdf.")
    ] = None,
    orthonormal: Annotated[bool, typer.Option("--orthonormal", help="Use the orthonormalised dictionary.")] = False,
    sigma: float = 1.0,
    a_min: float = 0.5,
    a_max: float = 2.0,
    b_min: float = -5.0,
    b_max: float = 5.0,
    atoms: int = 64,
    t_min: float = -10.0,
    t_max: float = 10.0,
    dt: float = 0.01,
    rate: Annotated[int, typer.Option(help="A WAV's samples a second.")] = 44_100,
    as_json: AsJson = False,
) -> None:
    """Report on a dictionary of Gaussians, and make a waveform of it."""
    import numpy as np

    from heddle.library import waveform as library

    if (latent and fit) or (not latent and not fit and (output or weights)):
        raise HeddleError("give either --latent or --fit")
    psi = library.build_dictionary(sigma, a_min, a_max, b_min, b_max, atoms, t_min, t_max, dt)
    psi, mixing = psi.orthonormalised() if orthonormal else psi, read_array(weights) if weights else None
    figures: dict[str, Any] = {"atoms": len(psi.psi), "samples": len(psi.times), **psi.frame_bounds()._asdict()}
    if latent or fit:
        z = library.waveform_to_latent(read_array(fit), mixing, psi) if fit else _latent(str(latent))
        if mixing is None and np.ndim(z) == 1:  # The atoms that are left out get 0.
            z = np.pad(z, (0, max(len(psi.psi) - len(z), 0)))
        x = library.latent_to_waveform(z, mixing, psi)
        figures["energy"] = float(np.square(x, dtype=np.float64).sum() * dt)
        if fit:
            figures |= {"residual": float(np.square(x - read_array(fit), dtype=np.float64).sum() * dt), "z": z.tolist()}
        if output:
            library.write_waveform(output, x, psi.times, rate)
    lines = (
        f"{name}: {value:.6g}" if isinstance(value, float) else f"{name}: {value}" for name, value in figures.items()
    )
    print(json.dumps(figures) if as_json else "\n".join(lines))


def _latent(text: str) -> Any:
    try:
        return read_array(Path(text)) if text.endswith(".npy") else list(map(float, text.split(",")))
    except ValueError:
        raise HeddleError(f"--latent: '{text}' is neither numbers with commas nor a .npy file") from None


def _write(path: Path, makers: Mapping[str, Callable[[], Any]], *other_suffixes: str) -> None:
    import numpy as np

    if path.suffix not in makers:
        raise HeddleError(f"the name of '{path}' must end in one of {' '.join([*makers, *other_suffixes])}")
    if isinstance(made := makers[path.suffix](), str):
        write_whole(path, made.encode())
    else:
        write_whole_by(path, lambda file: np.savez(file, **made) if isinstance(made, dict) else np.save(file, made))


def _print_some(lines: list[str]) -> None:
    rest = len(lines) - _MOST_LINES
    for line in lines[:_MOST_LINES] + [f"and {rest:,} more; --json has all"] * (rest > 0):
        print(line)
