"""Turns the marks that Heddle's headers leave in clang's output into what later stages understand."""

from __future__ import annotations

import re

from heddle.frontend.cuda.managed import bind_managed_variables

_LIST = re.compile(r"^@llvm\.global\.annotations = .*\n", re.MULTILINE)
_NAME = r'@(?:[\w.$]+|"[^"\n]*")'


def apply_marks(llvm_ir: str) -> str:
    """Takes the unoptimised output of either pass."""
    return bind_managed_variables(_apply_cluster_sizes(llvm_ir))


def _apply_cluster_sizes(llvm_ir: str) -> str:
    """clang checks `cluster_dims` but does not pass it on for NVPTX, so `__cluster_dims__` also annotates."""
    if 'c"heddle.cluster\\00"' not in llvm_ir or not (listed := _LIST.search(llvm_ir)):
        return llvm_ir

    def initialiser(name: str) -> str:
        found = re.search(rf"^{re.escape(name)} = .*", llvm_ir, re.MULTILINE)
        return found[0] if found else ""

    for row in re.findall(r"\{ (ptr @.*?) \}", listed[0]):
        kernel, label, *_, arguments = re.findall(_NAME, row)
        if 'c"heddle.cluster\\00"' in initialiser(label):
            size = ",".join(re.findall(r"i\d+ (\d+)", initialiser(arguments)))
            heading = rf"^(define .*{re.escape(kernel)}\(.*? #\d+)"
            llvm_ir = re.sub(heading, rf'\1 "nvvm.cluster_dim"="{size}"', llvm_ir, count=1, flags=re.MULTILINE)
    return _LIST.sub("", llvm_ir)
