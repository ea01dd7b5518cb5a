// Everything that device code may use without including anything. cuda_runtime.h includes this last.
#pragma once

// Clang lets a __device__ function share its signature with a constexpr one of the C++ library only if it is
// declared first, and in a system header.
#pragma clang system_header

#include "../vector_functions.h"
#include "device/wrapper.h"

#include "device/variables.h"
#include "device/barrier.h"
#include "device/warp.h"
#include "device/atomic.h"
#include "device/memory.h"
#include "device/cluster.h"
#include "device/execution.h"
#include "device/lambda.h"
#include "device/integer.h"
#include "device/packed_integer.h"
#include "device/conversion.h"
#include "device/arithmetic.h"
#include "device/math.h"
#include "device/minmax.h"
#include "device/ordered_atomic.h"
#include "device/old_names.h"

// These two include the host's C library, so they follow every overload of its functions.
#include "device/libc.h"
#include "device/host_math.h"
