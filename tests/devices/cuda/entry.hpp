// The way of every call into the stand-in for libcuda.so.1: counted, perhaps failed, and run under
// one lock.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <type_traits>

#include "gpu/cuda/driver.hpp"
#include "tests/devices/ledger.hpp"

namespace zescale::test_device::cuda {

using namespace gpu::cuda;  // NOLINT(google-build-using-namespace): the driver's own names.

// A violation in the current call.
[[noreturn]] void reject(const std::string& what);

inline void require(bool condition, const char* otherwise) {
  if (!condition) reject(otherwise);
}

// The card's major compute capability: Hopper's, or Maxwell's with ZESCALE_TEST_DEVICE=old-api.
int capability();

std::unique_lock<std::mutex> lock_driver(const char* function);
// What a fault gives in the place of the current call, if one strikes it.
std::optional<CUresult> intercept();

template <Name name, auto function>
struct Entry;

// `function` returns a result, or nothing if it can only succeed.
template <Name name, typename Result, typename... Arguments, Result (*function)(Arguments...)>
struct Entry<name, function> {
  static CUresult call(Arguments... arguments) {
    const auto lock = lock_driver(name.text);
    if (const auto result = intercept()) return *result;
    if constexpr (std::is_void_v<Result>) {
      function(arguments...);
      return CUDA_SUCCESS;
    } else {
      return function(arguments...);
    }
  }
};

}  // namespace zescale::test_device::cuda

// Exports `function` as `name` and `version`. An indirect function needs no second parameter list.
// clang-format off
#define ZESCALE_EXPORT(name, version, function) \
  extern "C" void (*resolve_##name##version())() { \
    return reinterpret_cast<void (*)()>(Entry<#name, function>::call); \
  } \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve_" #name #version)]] \
  void export_##name##version() __asm__(#name #version);
// clang-format on
