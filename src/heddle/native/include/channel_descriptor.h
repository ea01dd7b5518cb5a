// The C++ conveniences for arrays and textures.
#pragma once
