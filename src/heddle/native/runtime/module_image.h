// The bytes that a program hands to cuModuleLoadData and its kin, recognised and checked.
#pragma once

#include <stddef.h>

#include <vector>

namespace heddle {

using Bytes = std::vector<unsigned char>;

struct ModuleImage {
  // Fails with a message for what is damaged, or is no device code at all.
  explicit ModuleImage(Bytes);

  // Null for Heddle's own code. Else it says what this is, which only NVIDIA's driver can load.
  const char* foreign = nullptr;
  // A fat binary, even if it came as PTX text. Foreign code is left as it came, and ends with a zero.
  Bytes bytes;
};

// Each kind of image says how long it is.
Bytes copy_image(const void*);
Bytes read_image(const char* path);

}  // namespace heddle
