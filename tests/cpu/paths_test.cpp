// The float path gives right pixels too, so only its name shows that a plan has fallen to it.
#include <string>

#include "cpu/backend.hpp"
#include "tests/reference/patterns.hpp"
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

// Returns the names of the kernels.
std::string render(const std::string& instruction_set, const Plan& plan,
                   const reference::Picture& source, reference::Picture& result) {
  Job job{{source.source()}, {result.target()}};
  job.targets[0].items = {{.placement = plan.outputs[0].placement}};
  const auto stream = cpu::open_backend(instruction_set)->open(plan, {.threads = 1});
  stream->submit(job);
  return stream->stats().kernels;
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

void test_conversions() {
  if (cpu::instruction_sets().front() == "SCALAR") return g_test_skip("there are no vectors");
  constexpr Size same{1920, 1080};
  for (const auto& [from, to] : {std::pair{"I420", "NV12"},
                                 {"NV12", "I420"},
                                 {"YUY2", "I420"},
                                 {"I420", "UYVY"},
                                 {"BGRA", "RGBA"},
                                 {"RGB", "xBGR"},
                                 {"I420_10LE", "P010_10LE"}}) {
    expect_kernels(from, to, same, Method::bilinear, "repack");
  }
  for (const char* rgb : {"BGRx", "ARGB", "RGB"}) {
    for (const char* yuv : {"I420", "NV12", "YUY2", "Y444"}) {
      expect_kernels(rgb, yuv, same, Method::bilinear, "to-yuv");
      expect_kernels(yuv, rgb, same, Method::bilinear, "to-rgb");
    }
  }
  expect_kernels("GBR", "RGBA", {960, 540}, Method::bilinear, "repack");
}

void test_linear_light() {
  if (cpu::instruction_sets().front() == "SCALAR") return g_test_skip("there are no vectors");
  for (const Transfer transfer : {Transfer::srgb, Transfer::bt709}) {
    const FrameSpec input{*find_format("BGRA"), {256, 3}, {.transfer = transfer}};
    Plan plan = simple_plan(input, {input.format, {256, 2}, input.colour});
    plan.outputs[0].gamma_decode = true;
    // Each column is flat, so every value must come back through the fitted curves.
    reference::Picture source(input);
    reference::Picture result(plan.outputs[0].frame);
    for (int i = 0; i < 256 * 3 * channel_count; ++i) {
      const int c = i / 768;
      source.set(c, i % 256, i / 256 % 3, c == alpha_channel ? 255 : i % 256);
    }
    const std::string kernels = render("", plan, source, result);
    if (!kernels.starts_with("linear-light, in")) fail("runs " + kernels);
    for (int x = 0; x < 256; ++x) g_assert_cmpfloat(result.get(1, x, 1), ==, x);
  }
}

// Where nothing mixes, the vector loops must give the very bits of the floats, dither included.
void test_repacking_is_exact() {
  for (const auto& [from, to] : {std::pair{"I420_10LE", "I420"},
                                 {"P010_10LE", "NV12"},
                                 {"P016_LE", "I420"},
                                 {"I422_10LE", "NV12"},
                                 {"YUY2", "I420"},
                                 {"NV12", "P016_LE"},
                                 {"P010_10LE", "UYVY"}}) {
    const Colorimetry limited{.range = Range::limited};
    const Plan plan = simple_plan({*find_format(from), {150, 38}, limited},
                                  {*find_format(to), {150, 38}, limited});
    reference::Picture source(plan.input);
    fill(source, reference::Pattern::noise, reference::Alpha::noise);
    std::vector<reference::Picture> results;
    for (const std::string& set : cpu::instruction_sets()) {
      const std::string kernels =
          render(set, plan, source, results.emplace_back(plan.outputs[0].frame));
      if (set != "SCALAR" && !kernels.starts_with("repack, in"))
        fail(describe(plan) + "\nruns " + kernels);
      if (!same_samples(results.front().view(), results.back().view())) {
        fail(describe(plan) + "\ndiffers on " + set);
      }
    }
  }
}

// Loops take whole steps, pairs of them, moved windows or copies, by where a row ends.
void test_every_row_end() {
  for (const auto& [from, to] : {std::pair{"I420", "UYVY"},
                                 {"Y42B", "YUY2"},
                                 {"YUY2", "NV12"},
                                 {"NV12", "I420"},
                                 {"BGRx", "BGR"},
                                 {"I420_10LE", "I420"},
                                 {"P016_LE", "NV12"}}) {
    for (int width = 1; width <= 130; ++width) {
      const Colorimetry limited{.range = Range::limited};
      const Plan plan = simple_plan({*find_format(from), {width, 4}, limited},
                                    {*find_format(to), {width, 4}, limited}, {Method::nearest});
      const reference::Layout layout{.fence = reference::Fence::after};
      reference::Picture source(plan.input, layout);
      fill(source, reference::Pattern::noise);
      reference::Picture wanted(plan.outputs[0].frame);
      render(cpu::instruction_sets().back(), plan, source, wanted);
      for (const std::string& set : cpu::instruction_sets()) {
        reference::Picture result(plan.outputs[0].frame, layout);
        render(set, plan, source, result);
        if (!same_samples(wanted.view(), result.view()) || !result.guards_intact()) {
          fail(describe(plan) + "\ndiffers on " + set);
        }
      }
    }
  }
}

// A thread that has just made an uneven strip takes a short cut, which must change nothing.
void test_alpha_keeps_no_history() {
  const Format& rgba = *find_format("RGBA");
  const Plan plan = simple_plan({rgba, {96, 240}, {}}, {rgba, {37, 160}, {}});
  reference::Picture source(plan.input);
  fill(source, reference::Pattern::noise, reference::Alpha::noise);
  // From there on, one pixel of each row falls short of opaque by too little to show.
  for (int y = 48; y < 240; ++y) {
    for (int x = 0; x < 96; ++x) source.set(alpha_channel, x, y, x == 0 ? 254 : 255);
  }
  reference::Picture alone(plan.outputs[0].frame);
  reference::Picture after_uneven(plan.outputs[0].frame);
  render("", plan, source, after_uneven);
  for (int y = 0; y < 48; ++y) {
    for (int x = 0; x < 96; ++x) source.set(alpha_channel, x, y, 255);
  }
  render("", plan, source, alone);
  for (int i = 0; i < 37 * 128 * channel_count; ++i) {
    const auto at = [i](const reference::Picture& picture) {
      return picture.get(i % channel_count, i / channel_count % 37, 32 + i / channel_count / 37);
    };
    g_assert_cmpfloat(at(alone), ==, at(after_uneven));
  }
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
  zescale::test::add("/cpu/conversions-are-tuned", zescale::test::test_conversions);
  zescale::test::add("/cpu/repacking-is-exact", zescale::test::test_repacking_is_exact);
  zescale::test::add("/cpu/every-row-end-is-exact", zescale::test::test_every_row_end);
  zescale::test::add("/cpu/linear-light-is-tuned", zescale::test::test_linear_light);
  zescale::test::add("/cpu/alpha-keeps-no-history", zescale::test::test_alpha_keeps_no_history);
  zescale::test::add("/cpu/crossed-ratios-go-across-first", zescale::test::test_crossed_ratios);
  return g_test_run();
}
