// What the g_test programs share.
#pragma once

#include <glib.h>

#include <functional>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace zescale::test {

// Registers a test that may capture. An exception that escapes it is a failure.
void add(const std::string& path, std::function<void()> body);

// Fails the running test and lets it go on. `message` may have several lines.
void fail(const std::string& message);

// Fails unless `action` throws an Error of this kind whose message contains `text`.
void expect_error(ErrorKind kind, std::string_view text, const std::function<void()>& action);

}  // namespace zescale::test
