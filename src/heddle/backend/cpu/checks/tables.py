"""The tables that tell the checker of a module's sites and variables, and the calls that refer to them."""

from __future__ import annotations

import os

from heddle.backend.cpu.abi import VariableFlags
from heddle.backend.cpu.checks import abi
from heddle.backend.cpu.checks.abi import SiteFlags
from heddle.backend.cpu.variables import is_per_device
from heddle.errors import CompileError, Location
from heddle.ir.builder import Builder, Operand
from heddle.ir.nodes import Instr, Module, Param, Symbol, Value, Variable

NOWHERE = Location("", 0)
_PREFIX = ".heddle.check."


def call_checker(module: Module, builder: Builder, name: str, *operands: Operand) -> Value:
    return builder.call(
        module.declare(f"heddle.check.{name}", *abi.CALLS[name], stands_for=f"__heddle_check_{name}"), *operands
    )


def size_of(root: Value) -> int:
    """Of a variable, an `alloca` or a parameter."""
    if isinstance(root, Instr):
        return int(root.attrs.get("size", 0))
    assert isinstance(root, Variable | Param)
    return root.size


class Tables:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._own = [variable for variable in module.variables.values() if variable.space != "shared"]
        self._sites: dict[tuple[object, ...], dict[str, int | Symbol]] = {}
        self._texts: dict[str, Variable] = {}
        self._objects: dict[tuple[object, ...], Variable] = {}
        self._site_table = self._add(abi.SITE.table("", []))
        self.record = self._add(abi.MODULE.table("", []))

    def call(self, builder: Builder, name: str, *operands: Operand) -> Value:
        return call_checker(self._module, builder, name, *operands)

    def site(
        self, builder: Builder, flags: SiteFlags | int = 0, size: int = 0, align: int = 1, is_unique: bool = False
    ) -> Value:
        """For an event at the builder's place. Like events on one line share a site, unless it `is_unique`."""
        file, line, column = builder.location or builder.function.location or NOWHERE
        key = file, line, int(flags), size, align, is_unique and len(self._sites) + 1
        if key not in self._sites:
            if len(self._sites) == abi.MOST_SITES:
                message = f"the checker takes at most {abi.MOST_SITES:,} kinds of access in one module"
                raise CompileError(message, builder.location, "compile fewer kernels together")
            place: dict[str, int | Symbol] = {"file": self._text(file), "line": line, "column": column}
            self._sites[key] = place | {"index": len(self._sites), "flags": int(flags), "bytes": size, "align": align}
        index = self._sites[key]["index"]
        assert isinstance(index, int)
        return builder.offset(self._site_table, index, abi.SITE.size)

    def object(self, root: Value) -> Variable:
        name, location, space = "", None, "local"
        if isinstance(root, Variable):
            name, location, space = root.source_name, root.location, root.space
        elif isinstance(root, Instr) and "name" in root.attrs:
            name, location = root.attrs["name"], root.location
        key = name, location, space, size_of(root)
        if key not in self._objects:
            file, line, _ = location or NOWHERE
            row: dict[str, int | Symbol] = {"name": self._text(name), "file": self._text(file), "line": line}
            row |= {"space": abi.SPACES.index(space), "bytes": size_of(root)}
            self._objects[key] = self._add(abi.OBJECT.table("", [row]))
        return self._objects[key]

    def finish(self) -> None:
        rows: list[dict[str, int | Symbol]] = [
            {"object": self.object(each), "address": each, "flags": VariableFlags.PER_DEVICE * is_per_device(each)}
            for each in self._own
            if each.size
        ]
        record: dict[str, int | Symbol] = {
            "version": abi.VERSION,
            "variable_count": len(rows),
            "folder": self._text(os.getcwd()),
            "sites": self._site_table,
            "variables": self._add(abi.VARIABLE.table("", rows)),
        }
        _fill(self._site_table, abi.SITE.table("", list(self._sites.values())))
        _fill(self.record, abi.MODULE.table("", [record]))

    def _text(self, text: str) -> Variable:
        if text not in self._texts:
            data = os.fsencode(text)
            self._texts[text] = self._add(Variable("", "global", len(data) + 1, 1, ["read_only"]))
            self._texts[text].data = data
        return self._texts[text]

    def _add(self, variable: Variable) -> Variable:
        variable.name = f"{_PREFIX}{len(self._module.variables)}"
        self._module.variables[variable.name] = variable
        return variable


def _fill(placeholder: Variable, table: Variable) -> None:
    placeholder.size, placeholder.data, placeholder.pointers = table.size, table.data, table.pointers
