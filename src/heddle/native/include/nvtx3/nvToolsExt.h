// NVTX, the annotations that profilers read. These calls do what NVTX's do when no profiler is attached,
// which is nothing, and need no library.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_SUCCESS 0
#define NVTX_FAIL 1
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_RESOURCE_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxResourceAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;
typedef struct nvtxResourceHandle* nvtxResourceHandle_t;

typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;

typedef enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN,
  NVTX_MESSAGE_TYPE_ASCII,
  NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;

typedef enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
  NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

typedef enum nvtxResourceGenericType_t {
  NVTX_RESOURCE_TYPE_UNKNOWN = 0,
  NVTX_RESOURCE_TYPE_GENERIC_POINTER = 0x10001,
  NVTX_RESOURCE_TYPE_GENERIC_HANDLE,
  NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE,
  NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX
} nvtxResourceGenericType_t;

typedef union nvtxMessageValue_t {
  const char* ascii;
  const wchar_t* unicode;
  nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
  uint16_t version;
  uint16_t size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType;
  int32_t reserved0;
  union payload_t {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_t;

typedef struct nvtxResourceAttributes_v0 {
  uint16_t version;
  uint16_t size;
  int32_t identifierType;
  union identifier_t {
    const void* pValue;
    uint64_t ullValue;
  } identifier;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxResourceAttributes_t;

#ifdef __cplusplus
#define __HEDDLE_UNUSED(name)
#else
#define __HEDDLE_UNUSED(name) name __attribute__((__unused__))
#endif

// A call is (result, the statement that gives it, name, parameters).
#define __HEDDLE_NVTX(Result, answer, name, ...) \
  static __inline__ Result name(__VA_ARGS__) { answer; }
// The forms that end in a narrow and in a wide string
#define __HEDDLE_NVTX_TEXT(Result, answer, name)                            \
  __HEDDLE_NVTX(Result, answer, name##A, const char* __HEDDLE_UNUSED(text)) \
  __HEDDLE_NVTX(Result, answer, name##W, const wchar_t* __HEDDLE_UNUSED(text))
#define __HEDDLE_NVTX_NAMING(Result, answer, name, ...)                                  \
  __HEDDLE_NVTX(Result, answer, name##A, __VA_ARGS__, const char* __HEDDLE_UNUSED(text)) \
  __HEDDLE_NVTX(Result, answer, name##W, __VA_ARGS__, const wchar_t* __HEDDLE_UNUSED(text))
#define __HEDDLE_DOMAIN nvtxDomainHandle_t __HEDDLE_UNUSED(domain)
#define __HEDDLE_EVENT const nvtxEventAttributes_t* __HEDDLE_UNUSED(attributes)

__HEDDLE_NVTX(void, return, nvtxInitialize, const void* __HEDDLE_UNUSED(reserved))
__HEDDLE_NVTX_TEXT(void, return, nvtxMark)
__HEDDLE_NVTX(void, return, nvtxMarkEx, __HEDDLE_EVENT)
__HEDDLE_NVTX_TEXT(nvtxRangeId_t, return 0, nvtxRangeStart)
__HEDDLE_NVTX(nvtxRangeId_t, return 0, nvtxRangeStartEx, __HEDDLE_EVENT)
__HEDDLE_NVTX(void, return, nvtxRangeEnd, nvtxRangeId_t __HEDDLE_UNUSED(range))
__HEDDLE_NVTX_TEXT(int, return NVTX_NO_PUSH_POP_TRACKING, nvtxRangePush)
__HEDDLE_NVTX(int, return NVTX_NO_PUSH_POP_TRACKING, nvtxRangePushEx, __HEDDLE_EVENT)
__HEDDLE_NVTX(int, return NVTX_NO_PUSH_POP_TRACKING, nvtxRangePop, void)
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCategory, uint32_t __HEDDLE_UNUSED(category))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameOsThread, uint32_t __HEDDLE_UNUSED(thread))

__HEDDLE_NVTX_TEXT(nvtxDomainHandle_t, return NULL, nvtxDomainCreate)
__HEDDLE_NVTX(void, return, nvtxDomainDestroy, __HEDDLE_DOMAIN)
__HEDDLE_NVTX(void, return, nvtxDomainMarkEx, __HEDDLE_DOMAIN, __HEDDLE_EVENT)
__HEDDLE_NVTX(nvtxRangeId_t, return 0, nvtxDomainRangeStartEx, __HEDDLE_DOMAIN, __HEDDLE_EVENT)
__HEDDLE_NVTX(void, return, nvtxDomainRangeEnd, __HEDDLE_DOMAIN, nvtxRangeId_t __HEDDLE_UNUSED(range))
__HEDDLE_NVTX(int, return NVTX_NO_PUSH_POP_TRACKING, nvtxDomainRangePushEx, __HEDDLE_DOMAIN, __HEDDLE_EVENT)
__HEDDLE_NVTX(int, return NVTX_NO_PUSH_POP_TRACKING, nvtxDomainRangePop, __HEDDLE_DOMAIN)
__HEDDLE_NVTX_NAMING(void, return, nvtxDomainNameCategory, __HEDDLE_DOMAIN,
                     uint32_t __HEDDLE_UNUSED(category))
__HEDDLE_NVTX_NAMING(nvtxStringHandle_t, return NULL, nvtxDomainRegisterString, __HEDDLE_DOMAIN)
__HEDDLE_NVTX(nvtxResourceHandle_t, return NULL, nvtxDomainResourceCreate, __HEDDLE_DOMAIN,
              nvtxResourceAttributes_t* __HEDDLE_UNUSED(attributes))
__HEDDLE_NVTX(void, return, nvtxDomainResourceDestroy, nvtxResourceHandle_t __HEDDLE_UNUSED(resource))

#undef __HEDDLE_DOMAIN
#undef __HEDDLE_EVENT

#define nvtxMark nvtxMarkA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxRangePush nvtxRangePushA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxDomainNameCategory nvtxDomainNameCategoryA
#define nvtxDomainRegisterString nvtxDomainRegisterStringA
