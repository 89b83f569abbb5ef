#include "tests/support/check.hpp"

#include <sstream>
#include <utility>

namespace zescale::test {

using Body = std::function<void()>;

void add(const std::string& path, Body body) {
  g_test_add_data_func_full(
      path.c_str(), new Body(std::move(body)),
      [](gconstpointer data) {
        try {
          (*static_cast<const Body*>(data))();
        } catch (const std::exception& error) {
          fail(std::string("unexpected exception: ") + error.what());
        }
      },
      [](gpointer data) { delete static_cast<Body*>(data); });
}

void fail(const std::string& message) {
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) g_test_message("%s", line.c_str());
  g_test_fail();
}

void expect_error(ErrorKind kind, std::string_view text, const Body& action) {
  const std::string wanted = "expected an error of kind " + std::to_string(static_cast<int>(kind)) +
                             " that says \"" + std::string(text) + "\", got ";
  try {
    action();
    fail(wanted + "none");
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(text) != std::string_view::npos)
      return;
    fail(wanted + "kind " + std::to_string(static_cast<int>(error.kind())) + ": " + error.what());
  }
}

}  // namespace zescale::test
