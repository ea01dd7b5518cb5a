/* A name that programs include. */
#pragma once

#include "builtin_types.h"
