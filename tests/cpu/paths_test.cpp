// The float path gives right pixels too, so only its name shows that a plan has fallen to it.
#include <string>

#include "cpu/backend.hpp"
#include "tests/support/check.hpp"

namespace zescale::test {
namespace {

void expect_kernels(const char* from, const char* to, Size size, Method method,
                    const std::string& wanted, Size source = {1920, 1080}) {
  const Plan plan =
      simple_plan({*find_format(from), source, {}}, {*find_format(to), size, {}}, {method});
  const StreamStats stats = cpu::open_backend()->open(plan, {.threads = 1})->stats();
  if (stats.kernels != wanted + ", in bands on 1 thread") {
    fail(describe(plan) + "\nruns " + stats.kernels + ", and should run " + wanted);
  }
}

void test_everyday_plans() {
  if (cpu::instruction_sets().front() == "SCALAR") return g_test_skip("there are no vectors");
  for (const Size size : {Size{1280, 720}, Size{514, 290}, Size{2562, 1442}}) {
    for (const char* format : {"RGBA", "RGB", "NV12", "I420", "P010_10LE"}) {
      expect_kernels(format, format, size, Method::nearest, "pick");
      expect_kernels(format, format, size, Method::bilinear, "two-tap");
      expect_kernels(format, format, size, Method::lanczos, "many-tap");
    }
    expect_kernels("NV12", "RGB", size, Method::bilinear, "mix, two-tap");
    expect_kernels("RGBA", "I420", size, Method::catrom, "many-tap, mix");
  }
  expect_kernels("NV12", "NV12", {64, 36}, Method::lanczos, "many-tap");
}

// Going down first, as `many-tap` does, would filter a billion pixels here.
void test_crossed_ratios() {
  expect_kernels("RGBx", "RGBx", {8, max_side}, Method::lanczos, "float, pack", {max_side, 8});
}

}  // namespace
}  // namespace zescale::test

int main(int argc, char** argv) {
  g_test_init(&argc, &argv, nullptr);
  zescale::test::add("/cpu/everyday-plans-are-tuned", zescale::test::test_everyday_plans);
  zescale::test::add("/cpu/crossed-ratios-go-across-first", zescale::test::test_crossed_ratios);
  return g_test_run();
}
