"""Gives every loop of the PTX one entry, as `passes/reducible.py` does for the IR.

In a loop with several, NVIDIA's assembler can miss that a warp's lanes have parted. It then keeps values in the
registers that a warp shares, and lanes that run ahead overwrite them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from heddle.backend.ptx.text import around_inline_ptx, in_each_function
from heddle.ir.nodes import Block, Function, Instr
from heddle.ir.types import VOID
from heddle.passes.reducible import Tangle, is_reducible, tangles

_LABEL = re.compile(r"\$L__BB\w+")
_BLOCK_START = re.compile(rf"^({_LABEL.pattern}):", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_LAST_JUMP = re.compile(r"^\s*(bra\.uni\s+\$L__BB|brx\.|ret\b|exit\b)[^;]*;(\s|\$L__\w+:|\.loc.*)*+\Z", re.MULTILINE)
_FIRST = "$L__BB_first"


def merge_loop_entries(ptx: str) -> str:
    return around_inline_ptx(ptx, lambda own: in_each_function(own, _untangled))


def _untangled(function: str) -> str:
    head, brace, body = function.partition("\n{\n")
    return head + brace + _Graph(body).untangled()


class _Graph:
    """A function's text, cut at its labels. The blocks hold only the edges."""

    def __init__(self, body: str) -> None:
        self.body = body
        self.function = Function("", [])
        self.labels: dict[Block, str] = {}
        self.texts: dict[Block, str] = {}
        self.added_before: dict[Block, list[Block]] = {}
        self.declarations = "\t.reg .pred %is_entry;\n"
        parts = [_FIRST, *_BLOCK_START.split(body)]
        labels, texts = parts[::2], parts[1::2]
        blocks = {label: self._new_block(label) for label in labels}
        for label, text, following in zip(labels, texts, [*labels[1:], None], strict=True):
            code = _COMMENT.sub("", text)
            targets = _LABEL.findall(code)
            if following and not _LAST_JUMP.search(code):
                text += f"\tbra.uni {following};\n"
                targets.append(following)
            self._fill(blocks[label], text, [blocks[target] for target in targets if target in blocks])

    def untangled(self) -> str:
        if is_reducible(self.function):
            return self.body
        first, *others = self.function.blocks
        for tangle in tangles(self.function):
            self._add_header(tangle)
        return self.declarations + self.texts[first] + "".join(map(self._text_of, others))

    def _text_of(self, block: Block) -> str:
        added = "".join(map(self._text_of, self.added_before.get(block, ())))
        return f"{added}{self.labels[block]}:{self.texts[block]}"

    def _new_block(self, label: str | None = None) -> Block:
        block = self.function.new_block()
        self.labels[block] = label or f"$L__BB_added{len(self.labels)}"
        return block

    def _fill(self, block: Block, text: str, targets: Sequence[Block]) -> None:
        self.texts[block] = text
        block.add(Instr("switch", VOID, targets=list(targets)))

    def _add_header(self, tangle: Tangle) -> None:
        entries = list(tangle)
        wanted = f"%entry{len(self.labels)}"
        self.declarations += f"\t.reg .b32 {wanted};\n"
        header, edges = self._new_block(), []
        for number, entry in enumerate(entries):
            for source in tangle[entry]:
                edges.append(edge := self._new_block())
                self._fill(edge, f"\n\tmov.b32 {wanted}, {number};\n\tbra.uni {self.labels[header]};\n", [header])
                source.retarget(entry, edge)
                self.texts[source] = re.sub(
                    rf"{re.escape(self.labels[entry])}\b", self.labels[edge], self.texts[source]
                )
        tests = "".join(
            f"\tsetp.eq.b32 %is_entry, {wanted}, {number};\n\t@%is_entry bra {self.labels[entry]};\n"
            for number, entry in enumerate(entries[:-1])
        )
        self._fill(header, f"\n{tests}\tbra.uni {self.labels[entries[-1]]};\n", entries)
        self.added_before.setdefault(entries[0], []).extend([*edges, header])
