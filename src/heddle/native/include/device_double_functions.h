/* A name that programs include. Heddle declares all device functions together. */
#pragma once

#ifdef __CUDA__
#include "heddle/device.h"
#endif
