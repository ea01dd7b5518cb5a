"""Reads and writes DLPack capsules, of version 1 and of the older kind that has no version."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np

from heddle.host.dtypes import BY_NAME, Element
from heddle.language.scalars import SCALARS, Scalar

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_READ_ONLY, _IS_COPY = 1, 2
_KIND_CODES = {"signed": 0, "unsigned": 1, "float": 2, "bool": 6}
_OWN_CODES = {"bf16": 4, "f8e4m3": 10, "f8e5m2": 12}
_TYPES = {scalar.name: (_OWN_CODES.get(scalar.name, _KIND_CODES[scalar.kind]), 8 * scalar.size) for scalar in SCALARS}
_SCALARS = {type: BY_NAME[name] for name, type in _TYPES.items()}

_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class Tensor(ctypes.Structure):
    _fields_ = (
        *(("data", c_uint64), ("device_type", c_int32), ("device_id", c_int32), ("rank", c_int32)),
        *(("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("byte_offset", c_uint64)),
    )

    @property
    def element(self) -> Element:
        scalar = _SCALARS.get((self.code, self.bits)) if self.lanes == 1 else None
        return scalar or f"DLPack's type {self.code} of {self.lanes} x {self.bits} bits"


class _Versioned(ctypes.Structure):
    _fields_ = (
        *(("major", c_uint32), ("minor", c_uint32), ("manager", c_void_p), ("deleter", c_void_p)),
        *(("flags", c_uint64), ("tensor", Tensor)),
    )


def request(producer: Any, stream: int | None) -> object:
    """The capsule is never marked as consumed, so it keeps the memory alive for as long as it lives itself."""
    ordering = {} if stream is None else {"stream": stream}
    try:
        return producer.__dlpack__(**ordering, max_version=(1, 0))
    except TypeError:
        return producer.__dlpack__(**ordering)


def contents(capsule: object) -> tuple[Tensor, bool]:
    """And whether it is read-only. So is a copy, since its owner would never see what was written."""
    if _is_valid(capsule, b"dltensor"):
        return Tensor.from_address(_pointer(capsule, b"dltensor")), False
    if _is_valid(capsule, b"dltensor_versioned"):
        managed = _Versioned.from_address(_pointer(capsule, b"dltensor_versioned"))
        if managed.major == 1:
            return managed.tensor, bool(managed.flags & (_READ_ONLY | _IS_COPY))
    raise BufferError("it gave no DLPack capsule of version 1 or older")


def export(
    owner: object, address: int, shape: tuple[int, ...], scalar: Scalar, device: tuple[int, int], is_versioned: bool
) -> object:
    """NumPy makes the capsule, of an array that it never reads, so that the deleter is C and safe at any moment."""
    interface = {"version": 3, "shape": shape, "typestr": f"<u{scalar.size}", "data": (address, False)}
    stand_in = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
    knows_versions = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    capsule = stand_in.__dlpack__(max_version=(1, 0)) if is_versioned and knows_versions else stand_in.__dlpack__()
    tensor, _ = contents(capsule)
    tensor.device_type, tensor.device_id = device
    tensor.code, tensor.bits = _TYPES[scalar.name]
    return capsule
