#include "metal/objc.h"

#include <dlfcn.h>

#include "metal/messages.h"

namespace heddle::metal {

ObjectiveC objc;

bool ObjectiveC::open() {
#ifdef __APPLE__
  // Metal brings Foundation and the runtime with it. A process without Core Graphics has no default device.
  dlopen("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics", RTLD_LAZY | RTLD_GLOBAL);
  dlopen("/System/Library/Frameworks/Metal.framework/Metal", RTLD_LAZY | RTLD_GLOBAL);
#endif
#define FIND(name) (name = reinterpret_cast<decltype(name)>(dlsym(RTLD_DEFAULT, #name)))
  const bool found = FIND(MTLCreateSystemDefaultDevice) && FIND(objc_getClass) && FIND(sel_registerName) &&
                     FIND(objc_msgSend) && FIND(objc_autoreleasePoolPush) && FIND(objc_autoreleasePoolPop) &&
                     FIND(dispatch_data_create);
#undef FIND
  dlerror();
  return found;
}

Owned& Owned::operator=(Owned&& other) noexcept {
  const Owned previous(object_);
  object_ = other.object_;
  other.object_ = nullptr;
  return *this;
}

Owned::~Owned() {
  if (!object_) return;
  const Pool pool;
  NSObject::release(object_);
}

Owned Owned::instance_of(const char* class_name) {
  return Owned(NSObject::create(objc.objc_getClass(class_name)));
}

Owned Owned::retaining(Id object) { return Owned(NSObject::retain(object)); }

Id string_of(const char* text) {
  return NSString::stringWithUTF8String(objc.objc_getClass("NSString"), text);
}

const char* description_of(Id error) {
  const char* text = NSString::UTF8String(NSError::localizedDescription(error));
  return text ? text : "no reason was given";
}

}  // namespace heddle::metal
