// Arrays, textures and surfaces on the CPU. An array is plain rows, and device/textures/ samples it.
#pragma once

#include "cpu/allocator.h"
#include "device.h"

namespace heddle::cpu {

std::unique_ptr<Array> create_array(Allocator&, const ArrayShape&);
std::unique_ptr<Accessor> create_texture(const Texels&, const cudaTextureDesc&, const cudaResourceViewDesc*);
std::unique_ptr<Accessor> create_surface(Array&, unsigned level);

// The largest sizes of textures and surfaces; 0 for any other attribute.
int texture_limit(cudaDeviceAttr);

}  // namespace heddle::cpu
