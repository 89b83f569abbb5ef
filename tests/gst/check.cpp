#include "tests/gst/check.hpp"

#include <cstdio>
#include <vector>

namespace zescale::test {
namespace {

constexpr double timeout_seconds = 60;

struct Test {
  const char* name;
  void (*body)();
  Obstacle obstacle;
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

void run_numbered(int index) {
  tcase_fn_start(tests()[index].name, __FILE__, __LINE__);
  tests()[index].body();
  gst_task_cleanup_all();
}

bool passes(int index) {
  Suite* suite = suite_create("zescale");
  TCase* group = tcase_create(backend().c_str());
  suite_add_tcase(suite, group);
  tcase_set_timeout(group, timeout_seconds);
  _tcase_add_test(group, run_numbered, tests()[index].name, 0, 0, index, index + 1);
  SRunner* runner = srunner_create(suite);
  srunner_run_all(runner, CK_SILENT);
  const bool passed = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
  if (!passed) srunner_print(runner, CK_NORMAL);
  srunner_free(runner);
  return passed;
}

}  // namespace

bool register_test(const char* name, void (*body)(), Obstacle obstacle) {
  tests().push_back({name, body, obstacle});
  return true;
}

std::string backend() {
  const char* name = g_getenv("ZESCALE_TEST_BACKEND");
  return name != nullptr ? name : "cpu";
}

const char* needs_gpu() { return backend() == "cpu" ? "needs a GPU back end" : nullptr; }
const char* needs_cpu() { return backend() == "cpu" ? nullptr : "runs on the CPU back end only"; }

void expect(bool holds, const std::string& what, Where where) {
  if (holds) return;
  _ck_assert_failed(where.file, where.line, "Failed", "%.2000s", what.c_str(), nullptr);
}

void expect_equal(const std::string& actual, const std::string& wanted, const std::string& what,
                  Where where) {
  expect(actual == wanted, what + ": got '" + actual + "', wanted '" + wanted + "'", where);
}

void expect_equal(long long actual, long long wanted, const std::string& what, Where where) {
  if (actual != wanted) expect_equal(std::to_string(actual), std::to_string(wanted), what, where);
}

}  // namespace zescale::test

int main(int argc, char** argv) {
  using namespace zescale::test;
  gst_check_init(&argc, &argv);
  int count = 0;
  int failures = 0;
  for (int index = 0; index < std::ssize(tests()); ++index) {
    const Test& test = tests()[index];
    if (_gst_check_run_test_func(test.name) == FALSE) continue;
    if (const char* reason = test.obstacle != nullptr ? test.obstacle() : nullptr) {
      std::printf("ok %d %s # SKIP %s\n", ++count, test.name, reason);
    } else {
      const bool passed = passes(index);
      failures += passed ? 0 : 1;
      std::printf("%s %d %s\n", passed ? "ok" : "not ok", ++count, test.name);
    }
    std::fflush(stdout);
  }
  std::printf("1..%d\n", count);
  return failures == 0 && count > 0 ? 0 : 1;
}
