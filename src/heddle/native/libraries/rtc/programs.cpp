// NVRTC. toolkit/libraries/run_time_source.py does the compiling, and says what a request and its answer
// hold.
#include <string.h>

#include <algorithm>

#include "../common/calls.h"
#include "../common/installed.h"
#include "nvrtc.h"

using namespace heddle::libraries;
using Strings = std::vector<std::string>;

struct _nvrtcProgram : Handled<0x72746370'726f6772> {
  Strings files;  // names and texts in turn, the source's first
  Strings expressions, symbols;
  std::string log, ptx, image, kernels;
  bool was_compiled = false;
};

namespace {

constexpr int architectures[] = {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90};

template <class Body>
nvrtcResult result_of(Body body) {
  return guarded(NVRTC_ERROR_OUT_OF_MEMORY, NVRTC_ERROR_INTERNAL_ERROR, body);
}

_nvrtcProgram& program_of(nvrtcProgram handle) {
  return _nvrtcProgram::checked(handle, NVRTC_ERROR_INVALID_PROGRAM);
}

template <class T>
T* present(T* pointer) {
  require(pointer, NVRTC_ERROR_INVALID_INPUT);
  return pointer;
}

void append_field(std::string& message, const std::string& field) {
  message += std::to_string(field.size()) + ':' + field;
}

std::string packed(const Strings& fields) {
  std::string message;
  for (const std::string& field : fields) append_field(message, field);
  return message;
}

Strings unpacked(const std::string& message) {
  Strings fields;
  for (const char *at = message.c_str(), *end = at + message.size(); at != end;) {
    char* colon;
    const size_t size = strtoull(at, &colon, 10);
    require(*colon == ':' && size < size_t(end - colon), NVRTC_ERROR_INTERNAL_ERROR);
    fields.emplace_back(colon + 1, size);
    at = colon + 1 + size;
  }
  return fields;
}

using Part = std::string _nvrtcProgram::*;

nvrtcResult size_of(nvrtcProgram handle, Part part, bool is_text, size_t* bytes) {
  return result_of([&] {
    const std::string& content = program_of(handle).*part;
    *present(bytes) = content.size() + is_text;
  });
}

nvrtcResult copy_of(nvrtcProgram handle, Part part, bool is_text, char* target) {
  return result_of([&] {
    const std::string& content = program_of(handle).*part;
    memcpy(present(target), content.c_str(), content.size() + is_text);
  });
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
  static constexpr const char* names[] = {"NVRTC_SUCCESS",
                                          "NVRTC_ERROR_OUT_OF_MEMORY",
                                          "NVRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                          "NVRTC_ERROR_INVALID_INPUT",
                                          "NVRTC_ERROR_INVALID_PROGRAM",
                                          "NVRTC_ERROR_INVALID_OPTION",
                                          "NVRTC_ERROR_COMPILATION",
                                          "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                          "NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                          "NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                          "NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                          "NVRTC_ERROR_INTERNAL_ERROR"};
  return unsigned(result) < std::size(names) ? names[result] : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return result_of(
      [&] { *present(major) = CUDART_VERSION / 1000, *present(minor) = CUDART_VERSION % 1000 / 10; });
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return result_of([&] { *present(count) = std::size(architectures); });
}

nvrtcResult nvrtcGetSupportedArchs(int* list) {
  return result_of([&] { memcpy(present(list), architectures, sizeof architectures); });
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* handle, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
  return result_of([&] {
    require(handle, NVRTC_ERROR_INVALID_PROGRAM);
    require(header_count >= 0, NVRTC_ERROR_INVALID_INPUT);
    Strings files = {name && *name ? name : "default_program", present(source)};
    for (int i = 0; i < header_count; i++)
      files.insert(files.end(), {present(present(header_names)[i]), present(present(headers)[i])});
    (*handle = new _nvrtcProgram)->files = std::move(files);
  });
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* handle) {
  return result_of([&] {
    delete &program_of(handle ? *handle : nullptr);
    *handle = nullptr;
  });
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram handle, const char* expression) {
  return result_of([&] {
    _nvrtcProgram& program = program_of(handle);
    require(!program.was_compiled, NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
    program.expressions.push_back(present(expression));
  });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int option_count, const char* const* options) {
  return result_of([&] {
    _nvrtcProgram& program = program_of(handle);
    require(option_count >= 0, NVRTC_ERROR_INVALID_INPUT);
    Strings words;
    for (int i = 0; i < option_count; i++) words.push_back(present(present(options)[i]));
    program.ptx.clear(), program.image.clear(), program.symbols.clear();
    program.log =
        "nvrtc: error: this needs Heddle, but none that is installed answered; put `heddle` on PATH\n";
    const auto answer =
        ask_heddle({"source"}, packed({packed(program.files), packed(words), packed(program.expressions)}));
    require(answer.has_value(), NVRTC_ERROR_BUILTIN_OPERATION_FAILURE);
    const Strings fields = unpacked(*answer);
    require(fields.size() == 6, NVRTC_ERROR_INTERNAL_ERROR);
    program.log = fields[1], program.ptx = fields[2], program.image = fields[3],
    program.symbols = unpacked(fields[4]);
    program.kernels = fields[5];
    require(fields[0] == "done",
            fields[0] == "option" ? NVRTC_ERROR_INVALID_OPTION : NVRTC_ERROR_COMPILATION);
    program.was_compiled = true;
  });
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram handle, const char* expression, const char** symbol) {
  return result_of([&] {
    const _nvrtcProgram& program = program_of(handle);
    require(program.was_compiled, NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION);
    const Strings& known = program.expressions;
    const size_t index = std::find(known.begin(), known.end(), present(expression)) - known.begin();
    require(index < program.symbols.size(), NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID);
    *present(symbol) = program.symbols[index].c_str();
  });
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, size_t* bytes) {
  return size_of(handle, &_nvrtcProgram::log, true, bytes);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char* log) {
  return copy_of(handle, &_nvrtcProgram::log, true, log);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, size_t* bytes) {
  return size_of(handle, &_nvrtcProgram::ptx, true, bytes);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char* ptx) {
  return copy_of(handle, &_nvrtcProgram::ptx, true, ptx);
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, size_t* bytes) {
  return size_of(handle, &_nvrtcProgram::image, false, bytes);
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char* image) {
  return copy_of(handle, &_nvrtcProgram::image, false, image);
}

nvrtcResult heddleGetKernelsSize(nvrtcProgram handle, size_t* bytes) {
  return size_of(handle, &_nvrtcProgram::kernels, true, bytes);
}
nvrtcResult heddleGetKernels(nvrtcProgram handle, char* json) {
  return copy_of(handle, &_nvrtcProgram::kernels, true, json);
}
