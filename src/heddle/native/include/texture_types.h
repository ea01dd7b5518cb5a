// The types of textures.
#pragma once
