// Which fused kernel a plan gets, and the tables and stores that it is given. Needs no device.
#include <algorithm>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "gpu/compile/parameters.hpp"
#include "gpu/compile/schedule.hpp"
#include "tests/runtime/selftest/random_plan.hpp"
#include "tests/support/check.hpp"

namespace zescale::test {
namespace {

gpu::DeviceInfo device(bool images) {
  gpu::DeviceInfo info;
  info.memory_bytes = info.max_buffer_bytes = std::uint64_t{16} << 30;
  info.local_memory_bytes = 32768;
  info.max_group_size = 256;
  if (!images) return info;
  info.image_formats.assign(gpu::all_image_formats.begin(), gpu::all_image_formats.end());
  info.max_image_side = 16384;
  return info;
}

Plan plan_of(const char* from, const Format& to, Size size, Method method) {
  return simple_plan({*find_format(from), {3840, 2160}, {}}, {to, size, {}}, {method});
}

Plan plan_of(const char* format, Method method, Size size = {1920, 1080}) {
  return plan_of(format, *find_format(format), size, method);
}

std::string modules(const Plan& plan, const gpu::DeviceInfo& info) {
  std::string names;
  const gpu::Schedule schedule = make_schedule(plan, info);
  for (const gpu::Step& step : schedule.programs[0].steps) {
    names.append(names.empty() ? "" : " ").append(step.module->name);
  }
  return names;
}

void expect_modules(const Plan& plan, const gpu::DeviceInfo& info, const char* names) {
  const std::string found = modules(plan, info);
  g_assert_cmpstr(found.c_str(), ==, names);
}

void test_one_launch() {
  const gpu::DeviceInfo info = device(false);
  expect_modules(plan_of("RGBA", Method::bilinear), info, "bilinear_pixels");
  expect_modules(plan_of("I420", Method::bilinear), info, "bilinear_bytes");
  expect_modules(plan_of("P010_10LE", Method::bilinear), info, "bilinear_deep");
  expect_modules(plan_of("RGBA", Method::lanczos), info, "separable_alpha");
  expect_modules(plan_of("NV12", Method::lanczos), info, "separable_bytes");
  expect_modules(plan_of("NV12", Method::bilinear), device(true), "bilinear_image");
  Plan batch =
      plan_of("NV12", tensor_format(SampleType::f16, true, false), {640, 640}, Method::bilinear2);
  batch.input_batch = batch.outputs[0].batch = 16;
  expect_modules(batch, info, "separable_bytes");
  Plan hdr = plan_of("P010_10LE", *find_format("NV12"), {1920, 1080}, Method::bilinear);
  hdr.outputs[0].colour_change = {{Transfer::pq, Primaries::bt2020}, {Transfer::bt709}, 1000};
  expect_modules(hdr, info, "bilinear_colour");
}

void test_other_kernels() {
  const char* two_passes = "first_axis_buffer second_axis";
  expect_modules(plan_of("RGBA", Method::lanczos, {64, 36}), device(false), two_passes);
  gpu::DeviceInfo small = device(false);
  --small.local_memory_bytes;
  expect_modules(plan_of("RGBA", Method::lanczos), small, two_passes);
  small = device(false);
  --small.max_group_size;
  expect_modules(plan_of("RGBA", Method::lanczos), small, two_passes);
}

void test_images_only_for_the_sampler() {
  const auto expect = [](const Plan& plan, bool images, bool buffer) {
    const gpu::InputSurface source = make_schedule(plan, device(true)).source;
    g_assert_cmpint(!source.images.empty(), ==, images);
    g_assert_cmpint(source.has_buffer, ==, buffer);
  };
  Plan plan = plan_of("NV12", Method::bilinear);
  expect(plan, true, false);
  const Plan filtered = plan_of("NV12", Method::lanczos);
  expect(filtered, false, true);
  plan.outputs.push_back(filtered.outputs[0]);
  expect(plan, true, true);
}

// The parts of a plan's first picture, in the device's own layouts.
std::vector<kernels::Part> parts_of(const Plan& plan) {
  const gpu::Schedule schedule = make_schedule(plan, device(false));
  const gpu::Program& program = schedule.programs[0];
  gpu::Parameters parameters(plan, schedule, 0);
  gpu::Workers workers(1);
  Target target;
  target.items = {{0, plan.outputs[0].placement}};
  parameters.update(target, program.target, {schedule.source.layout}, workers);
  std::vector<kernels::Part> parts(program.fused.stages.size());
  std::memcpy(parts.data(), &parameters.bytes()[kernels::parts_at], std::span(parts).size_bytes());
  return parts;
}

void test_wide_accesses() {
  std::vector<Format> formats{tensor_format(SampleType::f16, true, false),
                              tensor_format(SampleType::s8, false, true)};
  for (const char* name : {"NV12", "I420", "P010_10LE", "RGB", "xBGR", "GBR"}) {
    formats.push_back(*find_format(name));
  }
  for (const Format& format : formats) {
    const auto parts = parts_of(plan_of("NV12", format, {1920, 1080}, Method::lanczos));
    g_assert_false(parts.empty());
    for (const kernels::Part& part : parts) {
      g_assert_cmpint(part.runs, ==, 1);
      for (int r = 0; r < part.read_count; ++r) g_assert_true(part.reads[r].aligned);
      for (int u = 0; u < part.unit_count; ++u) {
        g_assert_cmpuint(part.units[u].stores, ==, kernels::store_quads);
      }
    }
  }
}

void test_store_paths() {
  const auto expect = [](const char* from, const Format& to, std::vector<kernels::uint> paths) {
    const auto parts = parts_of(plan_of(from, to, {1920, 1080}, Method::bilinear));
    g_assert_true(std::ranges::equal(parts, paths, {}, &kernels::Part::store_path));
  };
  expect("NV12", *find_format("NV12"), {kernels::path_plain_1, kernels::path_plain_2});
  expect("NV12", *find_format("I420"), {kernels::path_plain_1, kernels::path_plain_1});
  expect("RGBA", *find_format("BGRA"), {kernels::path_plain_4});
  expect("NV12", *find_format("RGBx"), {kernels::path_any});
  expect("NV12", tensor_format(SampleType::f16, true, false), {kernels::path_float_planes});
}

float weight_of(const Taps& taps, int entry, int sample, int lane, int lanes) {
  const int tap = sample - taps.first[entry];
  if (tap < 0 || tap >= taps.count) return 0;
  return taps.weights[(static_cast<std::size_t>(entry) * taps.count + tap) * lanes + lane];
}

void test_quad_taps() {
  for (int round = 0; round < 3000; ++round) {
    const Size from{8, 2 + pick(round % 2 == 0 ? 20 : 300)};
    const Size to{8, 2 + pick(round % 3 == 0 ? 8 : 120)};
    const Format& gray = *find_format("GRAY8");
    Plan plan = simple_plan({gray, from, {}}, {gray, to, {}},
                            {static_cast<Method>(pick(11)), 1.0 + pick(5)});
    plan.scan = static_cast<Scan>(pick(3));
    Output& output = plan.outputs[0];
    output.orientation.mirror_y = pick(2) == 0;
    const Axis axis = sampling(plan, output, output.placement, Field::bottom, 0, 0).y;
    const int phase = pick(4);
    const Taps taps = make_taps(axis, output.filter);
    const Taps quads = gpu::quad_taps(axis, output.filter, phase);

    g_assert_true(axis.mirrored ? std::ranges::is_sorted(quads.first, std::greater())
                                : std::ranges::is_sorted(quads.first));
    g_assert_cmpint(std::ranges::min(quads.first), >=, 0);
    g_assert_cmpint(std::ranges::max(quads.first) + quads.count, <=, from.height);
    // Also of a picture that is smaller than its frame.
    g_assert_cmpuint(quads.weights.size(), <=,
                     gpu::max_quad_weights(from.height, to.height + phase + pick(2) * pick(500),
                                           output.filter, plan.scan == Scan::interleaved));
    for (int lane = 0; lane < 4 * quads.size(); ++lane) {
      const int j = std::clamp(lane - phase, 0, to.height - 1);
      for (int i = 0; i < from.height; ++i) {
        g_assert_cmpfloat(weight_of(quads, lane / 4, i, lane % 4, 4), ==,
                          weight_of(taps, j, i, 0, 1));
      }
    }
  }
}

}  // namespace
}  // namespace zescale::test

int main(int argc, char** argv) {
  using namespace zescale::test;
  g_test_init(&argc, &argv, nullptr);
  add("/fused/one-launch", test_one_launch);
  add("/fused/other-kernels", test_other_kernels);
  add("/fused/images-only-for-the-sampler", test_images_only_for_the_sampler);
  add("/fused/wide-accesses", test_wide_accesses);
  add("/fused/store-paths", test_store_paths);
  add("/fused/quad-taps", test_quad_taps);
  return g_test_run();
}
