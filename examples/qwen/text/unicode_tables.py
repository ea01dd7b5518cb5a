"""Writes what unicode.h needs of Python's Unicode database, to the file that it is given."""

import sys
import unicodedata
from pathlib import Path


def runs(property_of):
    """Each code point at which it changes, with its new value."""
    values = [property_of(chr(code)) for code in range(sys.maxunicode + 1)]
    return [(code, value) for code, value in enumerate(values) if not code or value != values[code - 1]]


def table(name, rows):
    return (
        f"inline constexpr Row {name}[] = {{\n" + "".join(f"{{{', '.join(map(str, row))}}},\n" for row in rows) + "};\n"
    )


parts = {code: unicodedata.decomposition(chr(code)) for code in range(sys.maxunicode + 1)}
canonical = {code: [int(each, 16) for each in text.split()] for code, text in parts.items() if text[:1] not in "<"}
composed = [(*pair, code) for code, pair in canonical.items() if unicodedata.is_normalized("NFC", chr(code))]
Path(sys.argv[1]).write_text(
    table("categories", [(code, *map(ord, name)) for code, name in runs(unicodedata.category)])
    + table("combining_classes", [(*run, 0) for run in runs(unicodedata.combining)])
    + table("decompositions", [(code, *pair, 0)[:3] for code, pair in canonical.items()])
    + table("compositions", sorted(composed))
)
