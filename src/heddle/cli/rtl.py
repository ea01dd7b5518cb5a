"""`heddle rtl`."""

from __future__ import annotations

from pathlib import Path

from heddle.extras import require_extra
from heddle.hardware.core.export import export
from heddle.hardware.tools import require_tool
from heddle.whole_files import write_whole


def main(folder: Path, tiles: int, proves: bool, synthesizes: bool, droops: bool, is_exported: bool) -> bool:
    """Says whether every check passed."""
    for tool, is_needed in (("verilator", tiles), ("yosys", proves or synthesizes), ("ngspice", droops)):
        if is_needed:
            require_tool(tool)
    if droops:
        require_extra("hardware", "matplotlib")
    if not is_exported:
        print(f"Wrote {', '.join(export(folder))} in '{folder}'", flush=True)
    passed = [not tiles or _verify(folder, tiles), not proves or _prove(folder)]
    if synthesizes:
        _synthesize(folder)
    if droops:
        _droop(folder)
    return all(passed)


def _verify(folder: Path, tiles: int) -> bool:
    from heddle.hardware.core.verification import verify

    found = verify(folder, tiles)
    print(f"Of {tiles:,} tiles, {found.wrong_in_rtl:,} of the RTL's and {found.wrong_in_c:,} of the C's are wrong")
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found.kinds.items())
    print(f"Results: {kinds}. With no pauses, a tile takes {found.cycles_a_tile:.2f} cycles", flush=True)
    return not (found.wrong_in_rtl or found.wrong_in_c)


def _prove(folder: Path) -> bool:
    from heddle.hardware.core.proofs import prove

    holds = True
    for statement, counterexample in prove(folder):
        print(f"{'FALSE ' if counterexample else 'proved'}  {statement}", flush=True)
        for name, numbers in (counterexample or {}).items():
            print(f"        {name} = {', '.join(f'{number:.9g}' for number in numbers)}")
        holds &= not counterexample
    return holds


def _synthesize(folder: Path) -> None:
    from heddle.hardware.core.synthesis import TARGETS, synthesize

    for target in TARGETS:
        found = synthesize(folder, target)
        cells = ", ".join(f"{count:,} {name}" for name, count in found.cells.items())
        print(f"{target}: {cells}; at most {found.depth} cells deep", flush=True)


def _droop(folder: Path) -> None:
    from heddle.hardware.core.droop import plot, simulate_droop, toggles

    found = simulate_droop(toggles())
    write_whole(folder / "droop.cir", found.netlist.encode())
    plot(found, folder / "droop.svg")
    print(f"At up to {1e3 * found.amperes.max():.0f} mA the supply sags {1e3 * found.deepest:.1f} mV; see droop.svg")
    print(f"For a step, ngspice is within {found.disagreement:.2%} of the closed form")
