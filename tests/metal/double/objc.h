// A double of the Objective-C runtime. It knows only the methods that are defined here, and ends the process
// at a misuse.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "encoding.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace twin {

using NSUInteger = unsigned long;
using NSInteger = long;

[[noreturn, gnu::format(printf, 1, 2)]] void stop(const char* format, ...);

inline void expect(bool condition, const char* otherwise) {
  if (!condition) stop("%s", otherwise);
}

// Whether METAL_DOUBLE has this word; docs/metal.md lists them.
bool plays(const char* scenario);

// One lock guards all objects. It is held in every method.
std::mutex& world();
std::condition_variable_any& changes();

struct Class;

// An object's memory outlives it, so that a late message is caught.
struct Object {
  explicit Object(Class* isa);
  virtual ~Object() = default;
  virtual void dealloc() {}

  Object* retain();
  void release();

  Class* const isa;
  long references = 1;
};

Object* autorelease(Object*);

template <class T>
class Ref {
 public:
  Ref(T* object = nullptr) : object_(object) {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref& operator=(Ref other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  operator T*() const { return object_; }
  T* operator->() const { return object_; }

 private:
  T* object_;
};

struct Method {
  void (*code)();
  std::string signature;
};

// Metal's protocols are classes here, but objc_getClass does not find them.
struct Class : Object {
  Class(const char* name, Class* super);

  // An argument that is an object must be alive and of the method's type, or else nil.
  template <auto member>
  Class& method(const char* selector) {
    return bind<member>(selector, member);
  }

  template <class T>
  Class& instantiable() {
    make = []() -> Object* { return new T; };
    is_public = true;
    return *this;
  }

  const char* const name;
  Class* const super;
  bool is_public = false;
  Object* (*make)() = nullptr;
  std::map<std::string, Method> methods;
  long instances = 0;

 private:
  template <class T>
  static void check(T argument, const char* selector) {
    if constexpr (std::is_convertible_v<T, Object*>) {
      Object* object = argument;
      if (object && object->references <= 0)
        stop("'%s' is given a %s that was freed", selector, object->isa->name);
      if (object && !dynamic_cast<T>(object)) stop("'%s' is given a %s", selector, object->isa->name);
    }
  }

  template <auto member, class Receiver, class Result, class... Arguments>
  Class& bind(const char* selector, Result (Receiver::*)(Arguments...)) {
    const auto code = +[](Object* self, const char* selector, Arguments... arguments) {
      const std::lock_guard lock(world());
      (check(arguments, selector), ..., void(selector));
      return (static_cast<Receiver*>(self)->*member)(arguments...);
    };
    methods[selector] = {reinterpret_cast<void (*)()>(code), signature<Result, Arguments...>()};
    return *this;
  }
};

// Made at its first mention.
Class* class_named(const char* name, const char* super = "NSObject");

struct String : Object {
  explicit String(std::string text) : Object(class_named("NSString")), text(std::move(text)) {}
  const char* UTF8String() { return text.c_str(); }

  const std::string text;
};

struct Error : Object {
  Error(NSInteger number, std::string text)
      : Object(class_named("NSError")), number(number), text(std::move(text)) {}
  NSInteger code() { return number; }
  Object* localizedDescription() { return autorelease(new String(text)); }

  const NSInteger number;
  const std::string text;
};

// Gives nil, as a method does that fails.
Object* refuse(Object** error, NSInteger code, std::string text);

// Each file of the framework defines its methods.
void define_device();
void define_libraries();
void define_commands();

}  // namespace twin
