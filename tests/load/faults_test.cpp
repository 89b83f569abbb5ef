// What the bus and the sinks see when a device fails. Runs under tools/on-device, with the back end
// in ZESCALE_TEST_BACKEND: /device on the test driver or the shim, and /dry on intel-dry.
#include <algorithm>
#include <map>

#include "tests/devices/probe.hpp"
#include "tests/load/pipeline.hpp"
#include "tests/support/check.hpp"

namespace zescale::test {
namespace {

using test_device::FaultKind;
using test_device::probe;

bool on_opencl() { return test_backend() == "opencl"; }
const char* submission() {
  return on_opencl() ? "clEnqueueNDRangeKernel" : "zeCommandQueueExecuteCommandLists";
}

std::uint64_t count_warnings(const Pipeline& pipeline, const char* words) {
  return std::ranges::count_if(pipeline.warnings(), [&](const std::string& text) {
    return text.find(words) != std::string::npos;
  });
}

// NOLINTBEGIN(concurrency-mt-unsafe): no pipeline runs meanwhile.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};
// NOLINTEND(concurrency-mt-unsafe)

// `auto` leaves small frames, and light work on unpinned ones, to the CPU.
void make_work_for_a_gpu(Pipeline& pipeline) {
  pipeline.set_input("RGBx", {512, 512});
  gst_util_set_object_arg(G_OBJECT(pipeline.settings(pipeline.first())), "method", "4-tap");
}

// What is wrong with the way that a pipeline has ended, or nothing.
std::string judge(Pipeline& pipeline, bool named, std::uint64_t frames,
                  const std::string& failed_call = {}) {
  if (!pipeline.fault().empty()) return pipeline.fault();
  if (const std::string error = pipeline.error(); !error.empty()) {
    return named && !error.starts_with(Pipeline::foreign) ? "" : "the error '" + error + "'";
  }
  const std::uint64_t dropped = count_warnings(pipeline, "was dropped");
  if (pipeline.first().frames + dropped < frames) {
    return "only " + std::to_string(pipeline.first().frames) + " frames came";
  }
  if (pipeline.backend_in_use() != "cpu") return {};
  if (named) return "a named back end fell back";
  // A platform that cannot list its devices has none, and `auto` is silent where there is no GPU.
  if (failed_call == "clGetDeviceIDs") return {};
  return count_warnings(pipeline, "Going on with") > 0 ? "" : "a fallback with no warning";
}

// The elements share their session, so only zescale on Level Zero takes every call. The others take
// every seventh, unless they are run with -m slow.
void test_walk(const char* factory, bool named, FaultKind kind, int depth) {
  constexpr int frames = 5;
  const std::uint64_t stride = g_test_slow() || (factory == factories[0] && !on_opencl()) ? 1 : 7;
  std::map<std::string, int> endings;
  for (std::uint64_t number = 1;; number += stride) {
    probe().inject({kind, number, kind == FaultKind::hang ? submission() : ""});
    std::string wrong;
    {
      Pipeline pipeline(factory, named ? test_backend() : "auto");
      g_object_set(pipeline.element(), "frames-in-flight", depth, nullptr);
      if (!named) make_work_for_a_gpu(pipeline);
      // One thread may lose the device just as the other pushes a frame from its pinned memory.
      if (kind == FaultKind::lost && depth > 1)
        pipeline.excuse_one_buffer([] { return !probe().struck().empty(); });
      pipeline.play(frames);
      wrong = judge(pipeline, named, frames, probe().struck());
      if (probe().struck().empty()) {
        // The earlier faults must have left nothing behind.
        g_assert_true(wrong.empty() && pipeline.backend_in_use() == test_backend());
        g_assert_cmpuint(pipeline.first().frames, ==, frames);
        break;
      }
      ++endings[pipeline.error().empty() ? "went on with " + pipeline.backend_in_use()
                                         : "an error"];
    }
    // What hung is released only when the next pipeline opens the device.
    if (kind != FaultKind::hang && !probe().live_objects().empty())
      wrong += " leaked " + probe().live_objects().begin()->first;
    if (!wrong.empty())
      fail("call " + std::to_string(number) + ", " + probe().struck() + ": " + wrong);
  }
  probe().inject({});
  g_assert_true(probe().live_objects().empty());
  g_assert_cmpint(endings[named ? "an error" : "went on with cpu"], >, 0);
  for (const auto& [ending, count] : endings) g_test_message("%d: %s", count, ending.c_str());
}

// The usual case: upstream fills the element's pinned pool, and several frames are in flight.
void test_lost_with_pinned_frames(const char* factory, bool packed = false) {
  constexpr int frames = 60;
  Pipeline pipeline(factory, "auto");
  make_work_for_a_gpu(pipeline);
  if (packed) {
    pipeline.set_input("RGB10A2_LE", {512, 512});
    g_object_set(pipeline.element(), "alpha-weighted", FALSE, nullptr);
  }
  pipeline.on_input([count = 0]() mutable {
    if (++count != 20) return;
    probe().inject({FaultKind::lost, 1, on_opencl() ? "clGetEventInfo" : "zeFenceHostSynchronize"});
  });
  pipeline.play(frames);
  probe().inject({});
  if (const std::string wrong = judge(pipeline, false, frames); !wrong.empty()) fail(wrong);
  g_assert_true(pipeline.backend_in_use() == "cpu");
  g_assert_cmpuint(count_warnings(pipeline, "was dropped"), >, 0);
  // A tensor's job has two frames.
  g_assert_cmpuint(count_warnings(pipeline, "was dropped"), <=, pipeline.is_tensor() ? 16 : 8);
  g_assert_cmpint(pipeline.first().last, ==, frames - 1);
}

// The device resumes while the CPU's frames are still held, and writes what it was asked to.
void test_hang_that_resumes(const char* factory) {
  constexpr int frames = 30;
  const Variable timeout("ZESCALE_GPU_TIMEOUT_MS", "100");
  Pipeline pipeline(factory, "auto");
  make_work_for_a_gpu(pipeline);
  pipeline.refuse_pool();  // So that no input is lost, and each job is run again.
  pipeline.on_input([count = 0]() mutable {
    if (++count == 10) probe().inject({FaultKind::hang, 1, submission()});
  });
  std::vector<Owned<GstBuffer>> held;
  pipeline.on_output([&](GstBuffer* buffer) { held.push_back(gst::share(buffer)); });
  g_assert_true(pipeline.play(frames));
  if (const std::string wrong = judge(pipeline, false, frames); !wrong.empty()) fail(wrong);
  g_assert_true(pipeline.backend_in_use() == "cpu");
  // Downstream draws on its frames.
  for (Owned<GstBuffer>& buffer : held)
    gst_buffer_memset(buffer.get(), 0, 1, gst_buffer_get_size(buffer.get()));
  probe().inject({});
  for (const Owned<GstBuffer>& buffer : held) {
    const std::string drawn(gst_buffer_get_size(buffer.get()), 1);
    g_assert_cmpint(gst_buffer_memcmp(buffer.get(), 0, drawn.data(), drawn.size()), ==, 0);
  }
}

// One megabyte holds some of the frames, and none of the staging.
void test_pinned_memory_runs_out(const char* factory) {
  const Variable pinned("ZESCALE_PINNED_MB", "1");
  Pipeline pipeline(factory, test_backend());
  pipeline.set_input("RGBx", {400, 400});
  g_assert_true(pipeline.play(12));
  if (const std::string wrong = judge(pipeline, true, 12); !wrong.empty()) fail(wrong);
  g_assert_cmpuint(pipeline.stat("staged-frames"), >, 0);
  g_assert_true(pipeline.warnings().empty());
}

void test_mismatch_takes_plainer_kernels() {
  Pipeline pipeline("zescale", test_backend());
  pipeline.set_input("GRAY8", {96, 64});  // Which no other test has had checked.
  probe().inject({FaultKind::skip, 1,
                  on_opencl() ? "clEnqueueNDRangeKernel" : "zeCommandListAppendLaunchKernel"});
  g_assert_true(pipeline.play(3));
  g_assert_false(probe().struck().empty());
  probe().inject({});
  if (const std::string wrong = judge(pipeline, true, 3); !wrong.empty()) fail(wrong);
  g_assert_true(pipeline.stat_text("kernels").starts_with("bilinear_bytes"));

  Pipeline undisturbed("zescale", test_backend());
  g_assert_true(undisturbed.play(1));
  g_assert_true(undisturbed.stat_text("kernels").starts_with("bilinear_image"));
}

// Intel's driver in dry mode takes every call, and writes no pixel.
void test_device_that_is_always_wrong() {
  Pipeline unchecked("zescale", "level-zero");
  g_assert_true(unchecked.play(1));
  g_assert_false(unchecked.fault().empty());

  const Variable check("ZESCALE_SKIP_DEVICE_CHECK", "0");
  Pipeline automatic("zescale", "auto");
  make_work_for_a_gpu(automatic);
  g_assert_true(automatic.play(3));
  if (const std::string wrong = judge(automatic, false, 3); !wrong.empty()) fail(wrong);
  g_assert_true(automatic.backend_in_use() == "cpu");
  for (const char* words : {"device Intel", "(driver ", "failed its self-test"}) {
    g_assert_cmpuint(count_warnings(automatic, words), >, 0);
  }

  Pipeline named("zescale", "level-zero");
  g_assert_false(named.play(3));
  g_test_message("%s", named.error().c_str());
  g_assert_true(named.error().find("failed its self-test") != std::string::npos);
  g_assert_cmpuint(named.first().frames, ==, 0);
}

}  // namespace
}  // namespace zescale::test

int main(int argc, char** argv) {
  using namespace zescale::test;
  g_test_init(&argc, &argv, nullptr);
  g_test_set_nonfatal_assertions();
  init_gstreamer();
  add("/dry/always-wrong", test_device_that_is_always_wrong);
  // First, since loaders remember a failure of their very first call.
  add("/device/mismatch", test_mismatch_takes_plainer_kernels);
  for (const char* factory : factories) {
    const std::string path = std::string("/device/") + factory;
    add(path + "/pinned-memory-runs-out", [=] { test_pinned_memory_runs_out(factory); });
    add(path + "/hang-that-resumes", [=] { test_hang_that_resumes(factory); });
    add(path + "/lost-with-pinned-frames", [=] { test_lost_with_pinned_frames(factory); });
    if (std::string_view(factory) == "zescale") {
      add(path + "/lost-with-packed-frames", [=] { test_lost_with_pinned_frames(factory, true); });
    }
    for (const auto& [name, kind] : {std::pair("memory", FaultKind::memory),
                                     {"lost", FaultKind::lost},
                                     {"hang", FaultKind::hang}}) {
      for (const bool named : {true, false}) {
        add(path + (named ? "/named/" : "/auto/") + name, [=, kind = kind] {
          const Variable timeout("ZESCALE_GPU_TIMEOUT_MS", kind == FaultKind::hang ? "20" : "");
          for (const int depth : {1, 3}) test_walk(factory, named, kind, depth);
        });
      }
    }
  }
  return g_test_run();
}
