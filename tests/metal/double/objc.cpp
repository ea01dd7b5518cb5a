#include "objc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "support/threads.h"

namespace twin {
namespace {

using heddle::immortal;
using Classes = std::map<std::string, Class*>;

struct Pool {
  Pool* outer;
  std::vector<Object*> objects;
};
thread_local Pool* innermost_pool = nullptr;

// The methods of classes themselves.
struct Metaclass : Class {
  Object* create() {
    if (!make) stop("%s cannot be made by 'new'", name);
    return make();
  }

  Object* stringWithUTF8String(const char* text) {
    expect(this == class_named("NSString"), "only NSString knows 'stringWithUTF8String:'");
    expect(text, "'stringWithUTF8String:' is given null");
    return strchr(text, '\xff') ? nullptr : autorelease(new String(text));
  }
};

void define_all() {
  static std::once_flag once;
  std::call_once(once, [] {
    class_named("NSObject")->method<&Object::retain>("retain").method<&Object::release>("release");
    class_named("metaclass")
        ->method<&Metaclass::create>("new")
        .method<&Metaclass::stringWithUTF8String>("stringWithUTF8String:");
    class_named("NSString")->method<&String::UTF8String>("UTF8String").is_public = true;
    class_named("NSError")->method<&Error::code>("code").method<&Error::localizedDescription>(
        "localizedDescription");
    define_device();
    define_libraries();
    define_commands();
  });
}

const Method* find_method(const Class* type, const char* selector) {
  for (; type; type = type->super)
    if (const auto found = type->methods.find(selector); found != type->methods.end()) return &found->second;
  return nullptr;
}

std::set<std::string>& selectors() { return immortal<std::set<std::string>>(); }

}  // namespace

void stop(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("metal double: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  _exit(70);
}

bool plays(const char* scenario) {
  const char* words = getenv("METAL_DOUBLE");
  return words && strstr(words, scenario);
}

std::mutex& world() { return immortal<std::mutex>(); }
std::condition_variable_any& changes() { return immortal<std::condition_variable_any>(); }

Object::Object(Class* isa) : isa(isa) {
  if (isa) isa->instances++;
}

Object* Object::retain() {
  references++;
  return this;
}

void Object::release() {
  if (references <= 0) stop("a %s is released once too often", isa->name);
  if (--references) return;
  isa->instances--;
  dealloc();
}

Object* autorelease(Object* object) {
  if (!innermost_pool) stop("a %s leaks, since its thread has no autorelease pool", object->isa->name);
  innermost_pool->objects.push_back(object);
  return object;
}

Object* refuse(Object** error, NSInteger code, std::string text) {
  if (error) *error = autorelease(new Error(code, std::move(text)));
  return nullptr;
}

Class::Class(const char* name, Class* super) : Object(nullptr), name(name), super(super) {}

Class* class_named(const char* name, const char* super) {
  Class*& known = immortal<Classes>()[name];
  if (!known) known = new Class(name, strcmp(name, "NSObject") ? class_named(super) : nullptr);
  return known;
}

EXPORT Object* objc_getClass(const char* name) {
  const std::lock_guard lock(world());
  define_all();
  const auto found = immortal<Classes>().find(name);
  return found != immortal<Classes>().end() && found->second->is_public ? found->second : nullptr;
}

EXPORT const char* sel_registerName(const char* name) {
  const std::lock_guard lock(world());
  return selectors().insert(name).first->c_str();
}

EXPORT void* objc_autoreleasePoolPush() { return innermost_pool = new Pool{innermost_pool, {}}; }

EXPORT void objc_autoreleasePoolPop(void* token) {
  const std::lock_guard lock(world());
  Pool* const pool = innermost_pool;
  expect(token == pool, "autorelease pools end out of order");
  for (Object* object : pool->objects) object->release();
  innermost_pool = pool->outer;
  delete pool;
}

extern "C" [[gnu::used]] void (*twin_find_code(Object* self, const char* selector))() {
  if (!self) return reinterpret_cast<void (*)()>(+[] { return 0L; });
  const std::lock_guard lock(world());
  define_all();
  const auto registered = selectors().find(selector);
  expect(registered != selectors().end() && registered->c_str() == selector, "a selector was not registered");
  const Class* type = self->isa ? self->isa : class_named("metaclass");
  if (self->references <= 0) stop("'%s' is sent to a %s that was freed", selector, type->name);
  const Method* method = find_method(type, selector);
  if (!method) stop("%s does not know the selector '%s'", type->name, selector);
  return method->code;
}

// Like the real one, it jumps to the method with the caller's arguments in place. None is a float.
// clang-format off
asm(".text\n .globl objc_msgSend\n .type objc_msgSend, %function\n objc_msgSend:\n"
#ifdef __x86_64__
    "push %rdi\n push %rsi\n push %rdx\n push %rcx\n push %r8\n push %r9\n push %rax\n"
    "call twin_find_code\n mov %rax, %r11\n"
    "pop %rax\n pop %r9\n pop %r8\n pop %rcx\n pop %rdx\n pop %rsi\n pop %rdi\n jmp *%r11\n"
#else
    "stp x0, x1, [sp, #-80]!\n stp x2, x3, [sp, #16]\n stp x4, x5, [sp, #32]\n stp x6, x7, [sp, #48]\n"
    "stp x8, x30, [sp, #64]\n bl twin_find_code\n mov x16, x0\n ldp x8, x30, [sp, #64]\n"
    "ldp x6, x7, [sp, #48]\n ldp x4, x5, [sp, #32]\n ldp x2, x3, [sp, #16]\n ldp x0, x1, [sp], #80\n br x16\n"
#endif
);
// clang-format on

// For tests: a method's type, or null; and a check that nothing but the device is alive.
EXPORT const char* twin_signature(const char* class_name, const char* selector) {
  const std::lock_guard lock(world());
  define_all();
  const Method* method = find_method(class_named(class_name), selector);
  if (!method) method = find_method(class_named("metaclass"), selector);
  return method ? method->signature.c_str() : nullptr;
}

EXPORT void twin_report_leaks() {
  const std::lock_guard lock(world());
  for (const auto& [name, type] : immortal<Classes>())
    if (type->instances && name != "MTLDevice") stop("a %s was never released", name.c_str());
}

}  // namespace twin
