// NVTX's C++ interface. As in nvToolsExt.h, annotations are accepted and do nothing.
#pragma once

#include "nvToolsExt.h"

#define NVTX3_CPP_DEFINITIONS_V1_0

namespace nvtx3 {
inline namespace v1 {

struct domain {
  struct global {};

  template <class Name = global>
  static const domain& get() {
    static const domain only{};
    return only;
  }
  operator nvtxDomainHandle_t() const { return nullptr; }
};

// Made from any arguments. Its destructor keeps a range from being reported as an unused variable.
template <class Kind, class Domain = domain::global>
struct annotation {
  template <class... Arguments>
  annotation(const Arguments&...) {}
  ~annotation() {}

  template <class Name>
  static const annotation& get() {
    static const annotation only;
    return only;
  }
};

using rgb = annotation<struct rgb_kind>;
using argb = annotation<struct argb_kind>;
using color = annotation<struct color_kind>;
using category = annotation<struct category_kind>;
using message = annotation<struct message_kind>;
using payload = annotation<struct payload_kind>;
using event_attributes = annotation<struct event_attributes_kind>;
using range_handle = annotation<struct range_handle_kind>;

#define __HEDDLE_NVTX_IN_DOMAIN(name) \
  template <class Domain = domain::global> \
  using name##_in = annotation<struct name##_kind, Domain>; \
  using name = name##_in<>;
__HEDDLE_NVTX_IN_DOMAIN(named_category)
__HEDDLE_NVTX_IN_DOMAIN(registered_string)
__HEDDLE_NVTX_IN_DOMAIN(scoped_range)
__HEDDLE_NVTX_IN_DOMAIN(unique_range)
#undef __HEDDLE_NVTX_IN_DOMAIN

#define __HEDDLE_NVTX_FUNCTION(Result, name) \
  template <class Domain = domain::global, class... Arguments> \
  Result name(const Arguments&...) { \
    return Result(); \
  }
__HEDDLE_NVTX_FUNCTION(void, mark)
__HEDDLE_NVTX_FUNCTION(void, mark_in)
__HEDDLE_NVTX_FUNCTION(range_handle, start_range)
__HEDDLE_NVTX_FUNCTION(range_handle, start_range_in)
__HEDDLE_NVTX_FUNCTION(void, end_range)
__HEDDLE_NVTX_FUNCTION(void, end_range_in)
#undef __HEDDLE_NVTX_FUNCTION

}  // namespace v1
}  // namespace nvtx3

#define NVTX3_FUNC_RANGE() ((void)0)
#define NVTX3_FUNC_RANGE_IN(domain) ((void)0)
#define NVTX3_FUNC_RANGE_IF(condition) ((void)(condition))
#define NVTX3_FUNC_RANGE_IF_IN(domain, condition) ((void)(condition))
