// Arrays, textures and surfaces for devices that sample in software. An array is plain rows, a handle points
// to a record of texture_abi.h, and device/textures/ reads both.
#pragma once

#include "device.h"

namespace heddle {

// Where texels and records are kept.
class TextureMemory {
 public:
  virtual char* allocate(size_t bytes) = 0;
  virtual void release(char* address, size_t bytes) = 0;
  virtual void write(char* to, const void* data, size_t bytes) = 0;  // for all later kernels to see

 protected:
  ~TextureMemory() = default;
};

namespace software {

std::unique_ptr<Array> create_array(TextureMemory&, const ArrayShape&);
std::unique_ptr<Accessor> create_texture(TextureMemory&, const Texels&, const cudaTextureDesc&,
                                         const cudaResourceViewDesc*);
std::unique_ptr<Accessor> create_surface(TextureMemory&, Array&, unsigned level);

// The largest sizes of textures and surfaces; 0 for any other attribute.
int texture_limit(cudaDeviceAttr);

}  // namespace software
}  // namespace heddle
