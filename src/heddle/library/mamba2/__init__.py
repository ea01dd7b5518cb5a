"""Mamba-2, of Dao and Gu, "Transformers are SSMs" (2024). Its PyTorch modules are imported when first used."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from heddle.errors import HeddleError
from heddle.library.mamba2.api import causal_conv, scan, step

if TYPE_CHECKING:
    from heddle.library.mamba2.modules import Mamba2Block, Mamba2Layer, Mamba2Model, Mamba2State

__all__ = ["Mamba2Block", "Mamba2Layer", "Mamba2Model", "Mamba2State", "causal_conv", "scan", "step"]

if not TYPE_CHECKING:  # or it would take any misspelling for a name

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        if not find_spec("torch"):
            raise HeddleError(f"`{name}` needs PyTorch\nnote: install Heddle with the extra `torch`")
        return getattr(import_module(f"{__name__}.modules"), name)
