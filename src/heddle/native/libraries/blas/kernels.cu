// The module "blas-VARIANT". numbers.cuh lists the variants.
#include "products.cuh"
#ifndef VARIANT_i32
#include "reductions.cuh"
#endif
#if !defined(VARIANT_i32) && !defined(VARIANT_mixed)
#include "in_place.cuh"
#endif
