// Making textures and surfaces, with CUDA's checks. Objects and references are both built on these.
#pragma once

#include "context.h"

namespace heddle {

std::unique_ptr<Accessor> create_texture(Context&, const cudaResourceDesc&, const cudaTextureDesc&,
                                         const cudaResourceViewDesc* = nullptr);
std::unique_ptr<Accessor> create_surface(Context&, const cudaResourceDesc&);

}  // namespace heddle
