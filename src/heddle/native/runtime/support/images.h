// Questions about the executable and the shared libraries that are loaded in this process.
#pragma once

namespace heddle {

// The __heddle_runtime_v1 of the earliest loaded image that has one.
const void* first_runtime_in_process();

// Makes dlclose leave in place the library that holds `address`.
void keep_loaded(const void* address);

// Whether `address` is known to lie in static storage that the loader filled with zeros.
bool starts_as_zeros(const void* address);

}  // namespace heddle
