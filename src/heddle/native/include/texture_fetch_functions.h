// Reading textures and surfaces in device code.
#pragma once
