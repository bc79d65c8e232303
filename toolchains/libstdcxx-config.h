// Written by kitpin. HIP sources find this file in place of libstdc++'s <bits/c++config.h>.
//
// From GCC 15 on, containers call host functions to report a failed assertion, so a kernel could not even index a
// std::array. This gives those functions their device side, unless clang is new enough to do that itself.

#include_next <bits/c++config.h>

#if defined(__HIP__) && _GLIBCXX_RELEASE >= 15 && !__has_include(<cuda_wrappers/bits/c++config.h>) && \
    !defined(KITPIN_DEVICE_ASSERTIONS)
#define KITPIN_DEVICE_ASSERTIONS
namespace std {
__attribute__((device, always_inline)) inline void __glibcxx_assert_fail() {}

__attribute__((device, noreturn)) inline void __glibcxx_assert_fail(const char *, int, const char *, const char *) noexcept {
  __builtin_trap();
}
}  // namespace std
#endif
