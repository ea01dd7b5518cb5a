// A method's type as text, much as Objective-C encodes it, to compare the driver's with the double's.
#pragma once

#include <string>
#include <type_traits>

template <class T>
std::string encoding() {
  if constexpr (std::is_void_v<T>) {
    return "v";
  } else if constexpr (std::is_same_v<T, const char*>) {
    return "*";
  } else if constexpr (std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>>) {
    return "@";
  } else if constexpr (std::is_pointer_v<T>) {
    return "^" + encoding<std::remove_pointer_t<T>>();
  } else {
    const char* kind = std::is_class_v<T>            ? "s"
                       : std::is_same_v<T, bool>     ? "b"
                       : std::is_floating_point_v<T> ? "f"
                       : std::is_signed_v<T>         ? "i"
                                                     : "u";
    return kind + std::to_string(sizeof(T));
  }
}

template <class Result, class... Arguments>
std::string signature() {
  return ((encoding<Result>() + ":") + ... + encoding<Arguments>());
}
