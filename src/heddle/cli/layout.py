"""`heddle layout`. Each command imports what it needs, so that `--help` needs nothing."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heddle.errors import HeddleError
from heddle.whole_files import write_whole

if TYPE_CHECKING:
    from heddle.layout.pictures import Grid
    from heddle.layout.tiles import Access
    from heddle.layout.validation import Map

app = typer.Typer(
    help="Draw and check layouts, fragment maps and bank conflicts.", no_args_is_help=True, rich_markup_mode=None
)

_LARGEST_FILE = 1 << 20
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Picture = Annotated[Path | None, typer.Option("--svg", metavar="FILE", help="Write a picture.")]
ElementBytes = Annotated[int, typer.Option("--bytes", help="The size of an element.", show_default=False)]
Accesses = Annotated[
    list[str],
    typer.Argument(metavar="INSTRUCTION=PATTERN...", help="A pattern is rows, columns, or a formula: 'l%16, l/16*8'."),
]


@app.command()
def show(
    subject: Annotated[str, typer.Argument(metavar="LAYOUT|INSTRUCTION")],
    letters: Annotated[list[str] | None, typer.Argument(metavar="[OPERAND]...")] = None,
    svg: Picture = None,
    as_json: AsJson = False,
) -> None:
    """Draw a layout's indices, or which lane holds each element of an instruction's operands."""
    from heddle.layout import instructions, pictures
    from heddle.layout.text import parse

    report: dict[str, Any]
    if re.match(r"\s*[A-Za-z]", subject) and "<" not in subject:
        chosen = {letter.upper(): instructions.operand(subject, letter) for letter in letters or ()}
        grids, report = [], {}
        for letter, held in (chosen or instructions.operands(subject)).items():
            grids += pictures.fragment_grids(letter, held)
            table = [[held.place(lane, n) for n in range(held.elements)] for lane in range(held.lanes)]
            shape = {"type": held.type, "rows": held.rows, "columns": held.columns}
            report[letter] = {**shape, "layout": str(held.layout), "lanes": table}
    elif letters:
        raise HeddleError("a layout has no operands; put quotes around it")
    else:
        layout = parse(subject)
        grids = [pictures.layout_grid(layout)]
        report = {
            "layout": str(layout),
            "size": layout.size,
            "cosize": layout.cosize,
            "indices": pictures.index_table(layout),
        }
    _present(report if as_json else None, grids, svg)


@app.command()
def validate(
    instruction: str,
    maps: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPERAND=MAP]...", help="A layout, a formula such as 'l%16, l/16*4+e', or FILE.json."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check your own fragment maps, and say where they differ from the hardware's."""
    from heddle.layout import validation

    pairs = [_halves(text, "OPERAND=MAP") for text in maps or ()]
    given = {letter.upper(): _map(text) for letter, text in pairs}
    if len(given) < len(pairs):
        raise HeddleError("an operand is given twice")
    findings = validation.validate(instruction, given)
    if as_json:
        print(json.dumps({"valid": not findings, "findings": [finding._asdict() for finding in findings]}))
    else:
        print("\n".join(map(": ".join, findings)) or "valid")
    raise typer.Exit(bool(findings))


@app.command()
def conflicts(
    layout: str, accesses: Accesses, size: ElementBytes, svg: Picture = None, as_json: AsJson = False
) -> None:
    """Count the bank conflicts of a tile, whose layout has a mode for rows and one for columns."""
    from heddle.layout import Layout, certificates, pictures
    from heddle.layout.text import parse
    from heddle.layout.tiles import Tile

    parsed = parse(layout)
    if len(modes := Layout(parsed.shape).modes) != 2:
        raise HeddleError(f"{parsed} must have two modes: rows and columns")
    tile = Tile(modes[0].size, modes[1].size, size)
    report = certificates.certify(tile, _accesses(accesses), parsed)
    _present(report if as_json else None, [pictures.bank_grid(tile, parsed)], svg)
    if not as_json:
        _summarise(report)


@app.command()
def search(
    shape: Annotated[str, typer.Argument(metavar="ROWSxCOLUMNS")],
    accesses: Accesses,
    size: ElementBytes,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the certificate.")
    ] = None,
    padding: Annotated[bool, typer.Option(help="Try padding.")] = True,
    swizzles: Annotated[bool, typer.Option(help="Try XOR swizzles.")] = True,
    svg: Picture = None,
    as_json: AsJson = False,
) -> None:
    """Find the smallest padding or swizzle with no conflicts. If there is none, give the best, with status 1."""
    from heddle.layout import certificates, pictures
    from heddle.layout.search import search
    from heddle.layout.tiles import Tile

    if not (sides := re.fullmatch(r"(\d{1,9})x(\d{1,9})", shape)):
        raise HeddleError(f"{shape!r} is not a shape like 64x32")
    tile, parsed = Tile(int(sides[1]), int(sides[2]), size), _accesses(accesses)
    layout = search(tile, parsed, padding=padding, swizzles=swizzles)
    certificate = certificates.certify(tile, parsed, layout)
    if output:
        write_whole(output, f"{json.dumps(certificate, indent=2)}\n".encode())
    _present(certificate if as_json else None, [pictures.bank_grid(tile, layout)] if svg else [], svg)
    if not as_json:
        if not certificate["conflict_free"]:
            print("None of the layouts tried is free of conflicts. The best is:")
        _summarise(certificate)
    raise typer.Exit(not certificate["conflict_free"])


@app.command()
def verify(file: Path, as_json: AsJson = False) -> None:
    """Check a certificate again."""
    from heddle.layout import LayoutError, certificates

    certificate = _read(file)
    try:
        certificates.verify(certificate)
    except LayoutError as error:
        if not as_json:
            raise
        print(json.dumps({"valid": False, "reason": str(error)}))
        raise typer.Exit(1) from None
    if as_json:
        print(json.dumps({"valid": True, "conflict_free": certificate["conflict_free"]}))
    else:
        print("The certificate holds.")
        _summarise(certificate)


def _halves(text: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise HeddleError(f"{text!r} is not of the form {form}")
    return name.strip(), value.strip()


def _accesses(texts: Sequence[str]) -> list[Access]:
    from heddle.layout.tiles import Access

    return [Access(*_halves(text, "INSTRUCTION=PATTERN")) for text in texts]


def _map(text: str) -> Map:
    from heddle.layout import Layout
    from heddle.layout.text import formula, parse

    if text.endswith(".json"):
        table: Map = _read(Path(text))
        return table
    if ":" not in text:
        return formula(text, "l", "e")
    if not isinstance(layout := parse(text), Layout):
        raise HeddleError("a fragment map has no swizzle; give it as a formula")
    return layout


def _summarise(certificate: dict[str, Any]) -> None:
    print(f"{certificate['layout']}, with {certificate['extra_bytes']} bytes of padding")
    for access in certificate["accesses"]:
        verdict = "no conflict" if access["ways"] == 1 else f"{access['ways']}-way conflict"
        print("  {instruction}={pattern}: {0}, {wavefronts} wavefronts for {phases} phases".format(verdict, **access))


def _present(report: object, grids: Sequence[Grid], svg: Path | None) -> None:
    from rich.console import Console

    from heddle.layout import pictures

    if svg:
        write_whole(svg, pictures.svg(grids).encode())
    if report:
        print(json.dumps(report))
    elif not svg:
        for grid in grids:
            Console().print(pictures.terminal_text(grid), soft_wrap=True)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise HeddleError(f"'{path}' is larger than {_LARGEST_FILE:,} bytes")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise HeddleError(f"'{path}' is not JSON: {error}") from None
