"""A search's result as JSON, and the check of one. docs/layouts.md describes the format."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from heddle.layout.layout import Layout, LayoutError
from heddle.layout.search import MOST_ACCESSES
from heddle.layout.swizzle import Swizzled
from heddle.layout.text import parse
from heddle.layout.tiles import Access, Tile

FORMAT, VERSION = "heddle-layout-certificate", 1


def certify(tile: Tile, accesses: Sequence[Access], layout: Layout | Swizzled) -> dict[str, Any]:
    """Counts lane by lane, which the search does not."""
    if not 0 < len(accesses) <= MOST_ACCESSES:
        raise LayoutError(f"a certificate has from 1 to {MOST_ACCESSES} accesses, not {len(accesses)}")
    costs = [tile.conflicts(layout, access) for access in accesses]
    claims = {
        "format": FORMAT,
        "version": VERSION,
        "tile": asdict(tile),
        "layout": str(layout),
        "extra_bytes": (max(map(max, tile.indices(layout))) + 1 - tile.size) * tile.element_bytes,
        "accesses": [access._asdict() | cost._asdict() for access, cost in zip(accesses, costs, strict=True)],
        "conflict_free": all(cost.ways == 1 for cost in costs),
    }
    return claims | {"sha256": hashlib.sha256(_spelled(claims).encode()).hexdigest()}


def verify(certificate: Any) -> None:
    """Works out each claim again, and raises a `LayoutError` at the first that is false."""
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise LayoutError("this is not a layout certificate")
    if certificate.get("version") != VERSION:
        raise LayoutError(
            f"the certificate has version {certificate.get('version')!r}, but this Heddle reads {VERSION}"
        )
    try:
        accesses = [Access(str(each["instruction"]), str(each["pattern"])) for each in certificate["accesses"]]
        tile, layout = Tile(**certificate["tile"]), parse(str(certificate["layout"]))
    except (KeyError, TypeError):
        raise LayoutError("the certificate's tile, layout or accesses are missing or malformed") from None
    truth = certify(tile, accesses, layout)
    if odd := truth.keys() ^ certificate.keys():
        raise LayoutError(f"the certificate fails: the key {min(map(str, odd))!r} was added or removed")
    for key in truth:
        claimed, found = _spelled(certificate.get(key)), _spelled(truth.get(key))
        if claimed != found:
            fault = "it was altered" if key == "sha256" else f"it gives {key} as {claimed}, but that is {found}"
            raise LayoutError(f"the certificate fails: {fault}")


def _spelled(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
