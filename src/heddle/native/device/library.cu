// The device library: math functions for every target, and PTX's scalar instructions for those that lack
// them.
//
// It is built twice, with HEDDLE_TARGET_PTX set to 1 and to 0, and without contraction, so that each fused
// multiply-add is one that the source asks for. The portable build is inlined into kernels and vectorised a
// warp wide. So common functions choose with `pick` and never branch, and keep rare work in COLD functions.

#include "math/decompose.h"
#include "math/remainder.h"
#include "math/root.h"
#include "math/exponential.h"
#include "math/logarithm.h"
#include "math/power.h"
#include "math/trigonometric.h"
#include "math/inverse_trigonometric.h"
#include "math/hyperbolic.h"
#include "math/error_function.h"
#include "math/gamma.h"
#include "math/bessel.h"
#include "c_library.h"
#include "textures/fetch.h"

#if HEDDLE_TARGET_PTX
#include "grid.h"
#else
#include "ptx/approximate.h"
#include "ptx/arithmetic.h"
#include "ptx/conversion.h"
#include "ptx/integer.h"
#endif
