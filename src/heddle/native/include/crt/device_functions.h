/* A name that programs include. */
#pragma once

#include "../device_functions.h"
