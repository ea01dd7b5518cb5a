/* A name that programs include. */
#pragma once

#include "../math_functions.h"
