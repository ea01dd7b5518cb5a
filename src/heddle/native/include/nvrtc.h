/* Compiles CUDA C++ while a program runs, by calling the installed Heddle. Valid as C and as C++. */
#ifndef __NVRTC_H__ /* programs test for this name */
#define __NVRTC_H__

#include <stdlib.h>

typedef enum {
  NVRTC_SUCCESS,
  NVRTC_ERROR_OUT_OF_MEMORY,
  NVRTC_ERROR_PROGRAM_CREATION_FAILURE,
  NVRTC_ERROR_INVALID_INPUT,
  NVRTC_ERROR_INVALID_PROGRAM,
  NVRTC_ERROR_INVALID_OPTION,
  NVRTC_ERROR_COMPILATION,
  NVRTC_ERROR_BUILTIN_OPERATION_FAILURE,
  NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION,
  NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION,
  NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
  NVRTC_ERROR_INTERNAL_ERROR
} nvrtcResult;

typedef struct _nvrtcProgram* nvrtcProgram;

#ifdef __cplusplus
extern "C" {
#endif

const char* nvrtcGetErrorString(nvrtcResult);
nvrtcResult nvrtcVersion(int* major, int* minor);
nvrtcResult nvrtcGetNumSupportedArchs(int* count);
nvrtcResult nvrtcGetSupportedArchs(int* architectures);

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram, const char* expression);
nvrtcResult nvrtcCompileProgram(nvrtcProgram, int option_count, const char* const* options);

nvrtcResult nvrtcGetLoweredName(nvrtcProgram, const char* expression, const char** symbol);
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* bytes);
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char* log);
nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t* bytes);
nvrtcResult nvrtcGetPTX(nvrtcProgram, char* ptx);
/* Heddle's fat binary, as from `nvcc -cubin`. */
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram, size_t* bytes);
nvrtcResult nvrtcGetCUBIN(nvrtcProgram, char* image);
/* Heddle's own: each kernel's name, symbol and parameter types, as JSON, for bindings to other languages. */
nvrtcResult heddleGetKernelsSize(nvrtcProgram, size_t* bytes);
nvrtcResult heddleGetKernels(nvrtcProgram, char* json);

#ifdef __cplusplus
}

#if defined(NVRTC_GET_TYPE_NAME) && NVRTC_GET_TYPE_NAME
#include <cxxabi.h>

#include <string>
#include <typeinfo>

inline nvrtcResult nvrtcGetTypeName(const std::type_info& type, std::string* name) {
  if (!name) return NVRTC_ERROR_INVALID_INPUT;
  char* const readable = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  if (!readable) return NVRTC_ERROR_INTERNAL_ERROR;
  *name = readable;
  free(readable);
  return NVRTC_SUCCESS;
}

template <class T>
nvrtcResult nvrtcGetTypeName(std::string* name) {
  return nvrtcGetTypeName(typeid(T), name);
}
#endif
#endif

#endif
