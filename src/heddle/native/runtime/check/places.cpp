#include "check/places.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#include <map>

#include "support/threads.h"

namespace heddle::check {

std::string text_of(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) return format;
  std::string result(text, length);
  free(text);
  return result;
}

std::string Place::excerpt() const {
  constexpr size_t longest = 1000;
  FILE* source = file[0] == '/' ? nullptr : fopen((folder + "/" + file).c_str(), "rb");
  if (!source && !(source = fopen(file.c_str(), "rb"))) return "";
  std::string text;
  for (unsigned at = 1; at <= line;) {
    const int character = getc_unlocked(source);
    if (character == EOF) break;
    if (character == '\n') at++;
    const bool is_shown = character >= ' ' || character == '\t';
    if (at == line && is_shown && text.size() < longest) text += character == '\t' ? ' ' : char(character);
  }
  fclose(source);
  if (!text.compare(0, 3, "\xef\xbb\xbf")) text.erase(0, 3);
  return text.erase(0, text.find_first_not_of(' '));
}

HostTrace HostTrace::here() {
  HostTrace trace;
  if (const auto locate = locator.load()) {
    char text[PATH_MAX + 16] = "", *file;
    locate(text, sizeof text);
    trace.known_.line = strtoul(text, &file, 10);
    trace.known_.file = file + (*file == ' ');
    return trace;
  }
  struct Walk {
    uintptr_t *next, *end;
  } walk = {trace.frames_, trace.frames_ + most_frames};
  const auto step = [](_Unwind_Context* frame, void* state) {
    Walk& walk = *static_cast<Walk*>(state);
    int is_exact = 0;  // All but a faulting frame give the instruction after a call.
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    *walk.next++ = address ? address - !is_exact : 0;
    return walk.next == walk.end ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &walk);
  return trace;
}

const void* HostTrace::identity() const {
  uintptr_t hash = known_.line;
  for (const uintptr_t address : frames_) hash = hash * 0x9e3779b97f4a7c15 + address;
  return reinterpret_cast<const void*>(hash);
}

Place HostTrace::place() const {
  struct Known {
    Mutex mutex;
    std::map<uintptr_t, Place> places;
  };
  Known& known = immortal<Known>();
  Lock lock(known.mutex);
  for (const uintptr_t address : frames_) {
    if (!address) break;
    const auto [entry, is_new] = known.places.try_emplace(address);
    if (is_new) entry->second = place_of_instruction(address);
    if (entry->second.line) return entry->second;
  }
  return known_;
}

}  // namespace heddle::check
