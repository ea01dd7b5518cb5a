#include "shader/features.h"

#include <stdlib.h>
#include <string.h>

namespace heddle::shader {
namespace {

constexpr struct {
  uint32_t bit;
  const char* name;
} features[] = {
    {HEDDLE_WARPS, "warps"},
    {HEDDLE_FLOAT64, "float64"},
    {HEDDLE_FUSED_32, "fused_32"},
    {HEDDLE_FUSED_64, "fused_64"},
    {HEDDLE_DIVISION_32, "division_32"},
    {HEDDLE_DIVISION_64, "division_64"},
    {HEDDLE_ATOMIC_64, "atomic_64"},
    {HEDDLE_FLOAT_ATOMICS, "float_atomics"},
    {HEDDLE_CLOCK, "clock"},
    {HEDDLE_DENORMAL_CONTROL, "denormal_control"},
    {HEDDLE_MAXIMAL_RECONVERGENCE, "maximal_reconvergence"},
    {HEDDLE_MATRICES, "matrices"},
    {HEDDLE_SIMD_MATRICES, "simd_matrices"},
};

// Each has a space before it.
struct Names {
  explicit Names(uint32_t bits) {
    for (const auto& feature : features) {
      if (bits & feature.bit) strcat(strcat(text, " "), feature.name);
    }
  }
  char text[256] = "";
};

uint32_t feature_named(const char* name, size_t length) {
  for (const auto& feature : features) {
    if (strlen(feature.name) == length && !strncmp(feature.name, name, length)) return feature.bit;
  }
  fail(cudaErrorInitializationError, "HEDDLE_SHADER_WITHOUT has '%.*s', but the features are:%s", int(length),
       name, Names(~0u).text);
}

}  // namespace

uint32_t usable_features(const Properties& device) {
  constexpr char separators[] = ", ";
  uint32_t usable = device.features;
  for (const char* at = getenv("HEDDLE_SHADER_WITHOUT"); at && *(at += strspn(at, separators));) {
    const size_t length = strcspn(at, separators);
    usable &= ~feature_named(at, length);
    at += length;
  }
  if (!(usable & (HEDDLE_WARPS | HEDDLE_NARROW_MATRICES))) usable &= ~HEDDLE_MATRICES;
  if (!(usable & HEDDLE_MATRICES)) usable &= ~HEDDLE_NARROW_MATRICES;
  if (const char* diagnose = getenv("HEDDLE_SHADER_DIAG"); diagnose && !strcmp(diagnose, "1"))
    report("driver: %s; features:%s", device.driver, Names(usable).text);
  return usable;
}

}  // namespace heddle::shader
