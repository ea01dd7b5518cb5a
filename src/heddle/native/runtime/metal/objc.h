// Objective-C from C++, through the runtime's C interface, so that this folder compiles on every system.
#pragma once

namespace heddle::metal {

using Id = struct Object*;
using Selector = const struct SelectorName*;

struct ObjectiveC {
  // Loads the frameworks, and says whether they are there. It comes before everything else in this folder.
  bool open();

  Id (*objc_getClass)(const char*);
  Selector (*sel_registerName)(const char*);
  void (*objc_msgSend)();
  void* (*objc_autoreleasePoolPush)();
  void (*objc_autoreleasePoolPop)(void*);
  Id (*dispatch_data_create)(const void*, unsigned long bytes, Id queue, Id destructor);
  Id (*MTLCreateSystemDefaultDevice)();
};
extern ObjectiveC objc;

template <class Signature>
class Message;

// objc_msgSend jumps to the method with the registers untouched, so it is called with the method's own type.
template <class Result, class... Arguments>
class Message<Result(Arguments...)> {
 public:
  constexpr explicit Message(const char* name) : name(name) {}

  Result operator()(Id receiver, Arguments... arguments) const {
    using Method = Result (*)(Id, Selector, Arguments...);
    return reinterpret_cast<Method>(objc.objc_msgSend)(receiver, selector(), arguments...);
  }

  const char* const name;

 private:
  Selector selector() const {
    Selector known = __atomic_load_n(&selector_, __ATOMIC_ACQUIRE);
    if (!known) __atomic_store_n(&selector_, known = objc.sel_registerName(name), __ATOMIC_RELEASE);
    return known;
  }

  mutable Selector selector_ = nullptr;
};

// One reference to an object, or nil. A message whose name begins with `new` gives such a reference.
class Owned {
 public:
  Owned() = default;
  explicit Owned(Id object) : object_(object) {}
  Owned(Owned&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Owned& operator=(Owned&& other) noexcept;
  ~Owned();

  static Owned instance_of(const char* class_name);
  static Owned retaining(Id object);

  operator Id() const { return object_; }

 private:
  Id object_ = nullptr;
};

// What any other message gives lasts until the thread's innermost pool ends. Metal makes such objects for its
// own use too, so each entry to this folder opens a pool.
class Pool {
 public:
  Pool() : token_(objc.objc_autoreleasePoolPush()) {}
  Pool(const Pool&) = delete;
  ~Pool() { objc.objc_autoreleasePoolPop(token_); }

 private:
  void* const token_;
};

// Both results last as long as the pool.
Id string_of(const char* text);
const char* description_of(Id error);

}  // namespace heddle::metal
