// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

// Each member is a property, so that naming it reads the special register. The variables are real objects
// rather than macros, because programs reuse their names for parameters and fields.
#define __HEDDLE_COORDINATE(special_register, axis)            \
  static __HEDDLE_DEVICE unsigned __read_##axis() {            \
    return __nvvm_read_ptx_sreg_##special_register##_##axis(); \
  }                                                            \
  __declspec(property(get = __read_##axis)) unsigned axis;

#define __HEDDLE_COORDINATES(name, special_register, Value)                                 \
  struct __heddle_##name {                                                                  \
    using __Value = Value;                                                                  \
    __HEDDLE_COORDINATE(special_register, x)                                                \
    __HEDDLE_COORDINATE(special_register, y)                                                \
    __HEDDLE_COORDINATE(special_register, z)                                                \
    __HEDDLE_DEVICE operator uint3() const { return {__read_x(), __read_y(), __read_z()}; } \
    __HEDDLE_DEVICE operator dim3() const { return {__read_x(), __read_y(), __read_z()}; }  \
  };                                                                                        \
  constexpr __heddle_##name name {}

__HEDDLE_COORDINATES(threadIdx, tid, uint3);
__HEDDLE_COORDINATES(blockIdx, ctaid, uint3);
__HEDDLE_COORDINATES(blockDim, ntid, dim3);
__HEDDLE_COORDINATES(gridDim, nctaid, dim3);
#undef __HEDDLE_COORDINATES
#undef __HEDDLE_COORDINATE

constexpr int warpSize = 32;
