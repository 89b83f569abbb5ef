// Registers gst-check tests by name, and reports them as TAP. GST_CHECKS='size_*' picks some.
#pragma once

#include <gst/check/gstcheck.h>

#include <string>

namespace zescale::test {

// Why a test cannot run here, or null.
using Obstacle = const char* (*)();

bool register_test(const char* name, void (*body)(), Obstacle obstacle = nullptr);

// The value of the `backend` property for this run: ZESCALE_TEST_BACKEND, or "cpu".
std::string backend();
const char* needs_gpu();
const char* needs_cpu();

// The caller's place; Clang 14 has no std::source_location.
struct Where {
  const char* file;
  int line;
  static Where current(const char* in = __builtin_FILE(), int at = __builtin_LINE()) {
    return {in, at};
  }
};

// Both end the test on a failure.
void expect(bool holds, const std::string& what, Where where = Where::current());
void expect_equal(const std::string& actual, const std::string& wanted,
                  const std::string& what = {}, Where where = Where::current());
void expect_equal(long long actual, long long wanted, const std::string& what = {},
                  Where where = Where::current());

}  // namespace zescale::test

#define ELEMENT_TEST(name, ...)                                               \
  void name();                                                                \
  [[maybe_unused]] const bool name##_registered =                             \
      ::zescale::test::register_test(#name, name __VA_OPT__(, ) __VA_ARGS__); \
  void name()

#define EXPECT(condition) ::zescale::test::expect(static_cast<bool>(condition), #condition)
