// nvcc's traits of extended lambdas. A lambda with no qualifier counts as __host__ __device__, as it runs on
// both sides here, and so does a generic one, whose side cannot be asked without arguments.
#pragma once

namespace __heddle {

template <class Type>
constexpr bool is_closure() {
  return !__builtin_strncmp(__builtin_strchr(__PRETTY_FUNCTION__, '='), "= (lambda ", 10);
}

template <class Value>
__host__ __device__ Value any();

// Only the types of these are used. The second drops out if the host cannot make the call.
template <class Closure, class Result, class... Arguments>
__host__ char (&host_refuses(Result (Closure::*)(Arguments...) const, long))[2];
template <class Closure, class Result, class... Arguments>
__host__ auto host_refuses(Result (Closure::*)(Arguments...) const, int)
    -> decltype(void(any<Closure&>()(any<Arguments>()...)), char());
template <class Closure, class Result, class... Arguments>
__host__ char (&host_refuses(Result (Closure::*)(Arguments...), long))[2];
template <class Closure, class Result, class... Arguments>
__host__ auto host_refuses(Result (Closure::*)(Arguments...), int)
    -> decltype(void(any<Closure&>()(any<Arguments>()...)), char());

template <class Closure, int Answer = sizeof(host_refuses(&Closure::operator(), 0))>
constexpr bool is_device_only(int) {
  return Answer == 2;
}
template <class Closure>
constexpr bool is_device_only(long) {
  return false;
}

template <class Type>
struct Lambda {
  static constexpr bool device = is_closure<Type>() && is_device_only<Type>(0);
  static constexpr bool host_device = is_closure<Type>() && !device;
};

}  // namespace __heddle

#define __nv_is_extended_device_lambda_closure_type(...) \
  (::__heddle::Lambda<__remove_cv(__VA_ARGS__)>::device)
#define __nv_is_extended_host_device_lambda_closure_type(...) \
  (::__heddle::Lambda<__remove_cv(__VA_ARGS__)>::host_device)
// Host code sees every lambda's true return type.
#define __nv_is_extended_device_lambda_with_preserved_return_type __nv_is_extended_device_lambda_closure_type
