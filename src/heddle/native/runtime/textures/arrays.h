// What the other areas of the API need of arrays.
#pragma once

#include "context.h"

namespace heddle {

// An array, a mipmapped array, or one level of one.
struct ArrayObject {
  Context& context;
  const std::shared_ptr<Array> array;
  const unsigned level = 0;
  std::vector<cudaArray_t> levels = {};  // of a mipmapped array

  size_t texel_bytes() const { return heddle::texel_bytes(array->shape.format); }
  cudaExtent size() const { return array->shape.size_of(level); }
  // Throws unless the box lies inside. `at.x` is in bytes.
  Region region(const cudaPos& at, const Box&) const;
};

std::shared_ptr<ArrayObject> find_array(cudaArray_const_t);
std::shared_ptr<ArrayObject> find_array(cudaMipmappedArray_const_t);

// One, two or four channels of one size that the hardware has.
void require_valid(const cudaChannelFormatDesc&);

}  // namespace heddle
