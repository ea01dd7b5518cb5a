/* A name that programs include. */
#pragma once

#include "../common_functions.h"
