// One suite for every back end. See --help, and docs/pixels.md for the rules that it holds them to.
#include <glib.h>

#include <cstdio>

#include "core/error.hpp"
#include "tests/conformance/suite.hpp"

int main(int argc, char** argv) try {
  using namespace zescale;
  using namespace zescale::conformance;

  Suite suite{parse_options(argc, argv), nullptr};
  g_test_init(&argc, &argv, nullptr);
  if (argc > 1) throw Error(ErrorKind::invalid, std::string("unknown argument ") + argv[1]);
  g_test_set_nonfatal_assertions();
  suite.backend = open_backend(suite.options);

  const Plan probe = plan_for("RGBA", {4, 4}, {2, 2});
  const StreamStats stats = Trial(*suite.backend, suite.options, probe, 0).stream().stats();
  g_test_message("back end %s, device %s", stats.backend.c_str(), stats.device.c_str());
  explain_crashes();

  add_basic_tests(suite);
  add_independence_tests(suite);
  add_format_tests(suite);
  add_filter_tests(suite);
  add_colour_tests(suite);
  add_geometry_tests(suite);
  add_output_tests(suite);
  add_random_tests(suite);
  add_known_cases(suite);
  return g_test_run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "conformance: %s\n", error.what());
  return 2;
}
