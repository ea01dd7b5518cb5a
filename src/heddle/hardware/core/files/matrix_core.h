// D = A B + C for tiles of 16x16, bit for bit as Hopper's tensor cores compute it.
#ifndef MATRIX_CORE_H
#define MATRIX_CORE_H

#include <stdint.h>

#define MATRIX_CORE_SIZE 16

typedef uint16_t half_tile[MATRIX_CORE_SIZE][MATRIX_CORE_SIZE];   // The bits of IEEE's binary16.
typedef uint32_t float_tile[MATRIX_CORE_SIZE][MATRIX_CORE_SIZE];  // And of its binary32.

#ifdef __cplusplus
extern "C" {
#endif

void matrix_core(const half_tile a, const half_tile b, const float_tile c, float_tile d);

#ifdef __cplusplus
}
#endif

#endif
