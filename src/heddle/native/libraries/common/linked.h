// What toolkit/libraries/archive.py defines for each link.
#pragma once

#include <stddef.h>

extern "C" {

struct HeddleCarriedModule {
  const char* name;  // null in the last
  const unsigned char* image;
  size_t bytes;
};

extern const HeddleCarriedModule __heddle_carried_modules[];
extern const char __heddle_python[];  // of the Heddle that built the program
}
