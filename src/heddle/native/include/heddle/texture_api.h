// The calls for arrays, textures and surfaces. A part of cuda_runtime_api.h.
