"""Reads a module of LLVM IR for the NVPTX machine into Heddle IR.

Only what the kernels and the host-visible variables reach is read, so a header's unused functions cost nothing
and cannot fail. What the module only declares is looked for in the device library.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from heddle.errors import CompileError
from heddle.ir.debug import Declared
from heddle.ir.nodes import Const, Function, Module, Param, Space, Symbol, Variable, unsigned
from heddle.ir.types import F32, F64, I8, PTR, integer, results
from heddle.llvm.constants import Address, ConstantParser, Expression
from heddle.llvm.function_reader import FunctionReader
from heddle.llvm.signature import Signature, parse_signature
from heddle.llvm.source_map import SourceMap
from heddle.llvm.syntax import NAME, LlvmType, Repeated, Scalar, Tokens, TypeTable, reading, symbol_name
from heddle.names import demangle

_ITEM = re.compile(
    rf"^(?:(?P<type>%{NAME}) = type (?P<layout>.*)"
    rf"|(?P<variable>@{NAME}) = (?P<definition>.*)"
    rf"|(?P<head>(?:define|declare) [^@\n]*(?P<function>@{NAME}).*)"
    r"|attributes (?P<group>#\d+) = (?P<attributes>.*))$",
    re.MULTILINE,
)
_MANAGED = re.compile(rf'^!\d+ = !{{ptr addrspace\(1\) (@{NAME}), !"managed"', re.MULTILINE)
_SPACES: dict[int, Space] = {0: "global", 1: "global", 3: "shared", 4: "constant"}
_LIBRARY_PREFIX = "heddle.library."


class ModuleReader:
    def __init__(
        self,
        text: str,
        library: Callable[[], str] | None = None,
        keeps_scopes: bool = False,
        *,
        _user: ModuleReader | None = None,
    ) -> None:
        self.text = text
        self.module: Module = _user.module if _user else Module()
        self.types = TypeTable()
        self.source_map = SourceMap(text, keeps_scopes)
        self.constants = ConstantParser(self.symbol)
        self._library_text = library
        self._library = self if _user else None
        self._unread: list[Callable[[], None]] = _user._unread if _user else []
        """Bodies and initialisers wait here, so that a long chain of symbols does not recurse."""
        self._symbols: dict[str, Symbol] = {}
        self._variables: dict[str, str] = {}
        self._heads: dict[str, re.Match[str]] = {}
        self._groups: dict[str, str] = {}
        for item in _ITEM.finditer(text):
            if item["type"]:
                self.types.definitions[item["type"]] = item["layout"]
            elif item["variable"]:
                self._variables[symbol_name(item["variable"])] = item["definition"]
            elif item["function"]:
                self._heads[symbol_name(item["function"])] = item
            else:
                self._groups[item["group"]] = item["attributes"]

    def kernel_signatures(self) -> list[Signature]:
        heads = (item["head"] for item in self._heads.values())
        return [self._signature(head) for head in heads if head.startswith("define") and " ptx_kernel " in head]

    def read(self) -> Module:
        with reading("the module", None):
            self._declare_roots()
            self._read_the_rest()
        return self.module

    def _declare_roots(self) -> None:
        for name, definition in self._variables.items():
            if " externally_initialized " in f" {definition}":
                self.symbol(name)
        for name in _MANAGED.findall(self.text) if '!"managed"' in self.text else ():
            if isinstance(variable := self.symbol(symbol_name(name)), Variable):
                variable.flags.add("managed")
        for signature in self.kernel_signatures():
            self.symbol(signature.name)

    def _read_the_rest(self) -> None:
        while self._unread:
            self._unread.pop()()

    def symbol(self, name: str) -> Symbol:
        if name not in self._symbols:
            if name in self._variables:
                with reading(self._variables[name][:200], None):
                    self._read_variable(name)
            elif self._heads[name]["head"].startswith("declare") and (found := self.library_function(name)):
                self._symbols[name] = found
            else:
                self._declare_function(name)
        return self._symbols[name]

    def library_function(self, name: str) -> Function | None:
        if self._library is None and self._library_text is not None:
            self._library = ModuleReader(self._library_text(), _user=self)
        library = self._library
        if library is None or name not in library._heads or library._heads[name]["head"].startswith("declare"):
            return None
        function = library.symbol(name)
        assert isinstance(function, Function)
        return function

    def read_library_function(self, name: str) -> Function | None:
        """For a pass that needs one after `read`, whose module may have dropped it as unused."""
        function = self.library_function(name)
        self._read_the_rest()
        return function

    def _own_name(self, name: str) -> str:
        return _LIBRARY_PREFIX + name.removeprefix("__heddle_") if self._library is self else name

    def _signature(self, head: str) -> Signature:
        with reading(head, self.source_map.locate_statement(head)):
            return parse_signature(Tokens(head, self.types), self._groups)

    def _declare_function(self, name: str) -> None:
        item = self._heads[name]
        signature = self._signature(item["head"])
        params = []
        for declared in signature.params:
            if signature.is_kernel and not declared.is_scalar:
                params.append(Param(PTR, declared.size, declared.align))
            else:
                params += [Param(leaf) for _, leaf in declared.type.leaves]
        result = results(tuple(leaf for _, leaf in signature.result.leaves))
        function = Function(self._own_name(name), params, result, **signature.attrs)
        function.location = self.source_map.locate_statement(item["head"])
        self._symbols[name] = self.module.functions[function.name] = function
        if item["head"].startswith("define"):
            if self._library is self:
                function.attrs["library"] = True
                if not any(param.type is PTR for param in params):
                    function.attrs["pure"] = True
            body = self.text[item.end() : self.text.index("\n}", item.end())]
            self._unread.append(partial(self._read_body, function, signature, body))

    def _read_body(self, function: Function, signature: Signature, body: str) -> None:
        with reading(function.name, function.location):
            FunctionReader(self, function, signature, body).read()

    def _read_variable(self, name: str) -> None:
        tokens = Tokens(self._variables[name], self.types)
        words, space = set(), 0
        while (word := tokens.take()) not in ("global", "constant", "alias"):
            words.add(word)
            if word == "addrspace":
                space = int(tokens.items[tokens.position + 1])
        if word == "alias":
            self._symbols[name] = self.symbol(symbol_name(next(t for t in tokens.items if t.startswith("@"))))
            return
        type = tokens.type()
        variable = Variable(self._own_name(name), _SPACES[space], type.size, int(tokens.after("align") or type.align))
        self._symbols[name] = self.module.variables[variable.name] = variable
        self._describe(variable, type, self._variables[name])
        if "externally_initialized" in words:
            variable.flags.add("visible")
        elif word == "constant":
            variable.flags.add("read_only")
        if words & {"external", "extern_weak"}:
            variable.flags.add("external")
        else:
            self._unread.append(partial(self._initialise, variable, tokens, type))

    def _describe(self, variable: Variable, type: LlvmType, definition: str) -> None:
        """clang says nothing of `extern __shared__` arrays, since it does not define them."""
        source, is_shared = self.source_map, variable.space == "shared"
        if node := source.variable_in(definition):
            variable.source_name, variable.location = source.name_of(node), source.locate(node)
            variable.declared = source.declared(node, is_shared) if source.keeps_scopes else None
        elif source.keeps_scopes and is_shared and isinstance(type, Repeated) and not type.count:
            element = type.element.type if isinstance(type.element, Scalar) else I8
            name = demangle(variable.name).rpartition("::")[2]
            variable.declared = Declared(name, str(element if element in (F32, F64) else integer(8 * element.size)))

    def _initialise(self, variable: Variable, tokens: Tokens, type: LlvmType) -> None:
        data = bytearray()
        with reading(variable.name, variable.location):
            leaves = list(self.constants.placed(tokens, type, 0))
        for position, leaf in leaves:
            if isinstance(leaf, Expression) and leaf.op in ("ptrtoint", "inttoptr") and leaf.type.size == 8:
                leaf = leaf.operands[0]
            if isinstance(leaf, Address):
                variable.pointers.append((position, leaf.symbol, leaf.addend))
            elif isinstance(leaf, Const):
                data += bytes(position - len(data)) + (unsigned(leaf) or 0).to_bytes(leaf.type.size, "little")
            else:
                raise CompileError(f"the initialiser of `{variable.name}` does arithmetic on an address")
        variable.data = bytes(data).rstrip(b"\0")
