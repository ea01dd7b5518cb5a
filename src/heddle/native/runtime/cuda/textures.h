// Arrays, textures and surfaces on an NVIDIA card: the driver's own.
#pragma once

#include "cuda/primary_context.h"
#include "device.h"

namespace heddle::cuda {

std::unique_ptr<Array> create_array(PrimaryContext&, const ArrayShape&);
std::unique_ptr<Accessor> create_texture(PrimaryContext&, const Texels&, const cudaTextureDesc&,
                                         const cudaResourceViewDesc*);
std::unique_ptr<Accessor> create_surface(PrimaryContext&, Array&, unsigned level);

}  // namespace heddle::cuda
