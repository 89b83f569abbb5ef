// zetensor and zebatch: what is left of a batch when its device is lost.

#include "tests/devices/probe.hpp"
#include "tests/gst/elements/batch_rig.hpp"

namespace zescale::test {
namespace {

using test_device::FaultKind;
using test_device::probe;

const char* needs_test_driver() {
  const bool has_it = g_getenv("ZESCALE_TEST_PROBE") != nullptr && backend() == "level-zero";
  return has_it ? nullptr : "needs the Level Zero test driver";
}

// With `large` frames, `auto` gives this to the GPU.
const std::string gpu_work = tiny_items + "backend=auto method=4-tap frames-in-flight=1 ";
const std::string large = video_caps("GRAY8", 1024, 1024);

Frame ordinary(int level) { return Frame(large).fill({level, 0, 0, 0}); }

// From the allocator that the pad offers.
Frame pinned(GstPad* pad, int level) {
  Owned<GstCaps> caps = parse_caps(large);
  const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  EXPECT(gst_pad_query(pad, query.get()));
  GstAllocator* allocator = nullptr;
  gst_query_parse_nth_allocation_param(query.get(), 0, &allocator, nullptr);
  Owned<GstBuffer> buffer(
      gst_buffer_new_allocate(Owned<GstAllocator>(allocator).get(), gsize{1} << 20, nullptr));
  return Frame(std::move(buffer), std::move(caps)).fill({level, 0, 0, 0});
}

// At the next job.
struct Loss {
  Loss() { probe().inject({FaultKind::lost, 1, "zeCommandQueueExecuteCommandLists"}); }
  Loss(const Loss&) = delete;
  Loss& operator=(const Loss&) = delete;
  ~Loss() { probe().inject({}); }
};

// What stands before the words, in each warning of a dropped frame.
std::string drops(const Rig& rig) {
  std::string all;
  for (std::string text; !(text = rig.warning()).empty();) {
    if (text.find("Going on with") != std::string::npos) continue;
    all += "[" + text.substr(0, text.find("A frame was dropped")) + "]";
  }
  return all;
}

ELEMENT_TEST(batch_loses_only_the_frames_that_lay_on_a_lost_device, needs_test_driver) {
  BatchRig rig(gpu_work + patient + "batch-size=4");
  Camera& plain = rig.add(Liveness::live);
  Camera& pooled = rig.add(Liveness::live, "video-direction=180");
  for (const int level : {1, 2, 3}) plain.push(ordinary(level), 0);
  pooled.push(ordinary(4), 0);
  expect_equal(rig.take().levels(), "1 2 3 4 ");
  expect_equal(rig.stat_text("backend"), "level-zero");
  const Frame doomed = pinned(pooled.pad(), 99);

  const Loss loss;
  pooled.push(doomed, 1);
  plain.push(ordinary(5), 2);
  pooled.push(doomed, 1);
  plain.push(ordinary(6), 3);
  const Tensor rest = rig.take();
  expect_equal(rest.levels(), "5 6 0 0 ");
  expect_equal(rest.each("source-id"), "0 0 ");
  expect_equal(rest.each("pts"),
               std::to_string(2 * frame_time) + " " + std::to_string(3 * frame_time) + " ");
  expect_equal(drops(rig), "[sink_1: ][sink_1: ]");
  expect_equal(pooled.dropped(), 2);

  // The CPU takes a job for each frame. A source that keeps its pool stops no other.
  constexpr int rounds = 150;
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 2; ++i) pooled.push(doomed, 1);
    for (const int level : {7, 8}) plain.push(ordinary(level), 4);
    expect_equal(rig.take().levels(), "7 8 0 0 ");
  }
  for (int i = 0; i < 300; ++i) pooled.push(doomed, 1);
  pooled.push(ordinary(9), 5);
  rig.finish();
  expect_equal(rig.take().levels(), "9 0 0 0 ");
  expect_equal(pooled.dropped(), 2 + 2 * rounds + 300);
  expect_equal(plain.dropped(), 0);
  expect_equal(rig.error(), "");
}

ELEMENT_TEST(batch_counts_a_lost_frame_once_for_all_its_items, needs_test_driver) {
  BatchRig rig(gpu_work + patient + "batch-size=2 source=regions regions=0,0,99,99");
  Camera& plain = rig.add(Liveness::live);
  Camera& pooled = rig.add(Liveness::live, "regions=0,0,99,99;9,9,99,99;19,19,99,99");
  plain.push(ordinary(1), 0);
  pooled.push(ordinary(2), 0);
  expect_equal(rig.take().levels(), "1 2 ");
  expect_equal(rig.take().levels(), "2 2 ");
  const Frame doomed = pinned(pooled.pad(), 99);

  const Loss loss;
  pooled.push(doomed, 1);
  plain.push(ordinary(3), 1);
  expect_equal(rig.take().levels(), "3 0 ");
  expect_equal(drops(rig), "[sink_1: ]");
  expect_equal(pooled.dropped(), 1);
}

ELEMENT_TEST(batch_unpacks_no_more_frames_into_a_lost_device, needs_test_driver) {
  BatchRig rig(gpu_work + patient + "batch-size=2");
  Camera& plain = rig.add(Liveness::live);
  Camera& packed = rig.add(Liveness::live);
  const auto sources = [&] {
    plain.push(ordinary(1), 0);
    packed.push(Frame(video_caps("v210", 96, 96)), 0);
    return rig.take().each("source-id");
  };
  expect_equal(sources(), "0 1 ");
  const Loss loss;
  expect_equal(sources(), "0 ");
  for (int i = 0; i < 3; ++i) expect_equal(sources(), "0 1 ");
}

// The first item was done, and lay in the batch's own pinned memory.
ELEMENT_TEST(tensor_keeps_the_items_that_a_lost_device_did_not_take, needs_test_driver) {
  TensorRig rig(gpu_work + "batch-size=4");
  rig.push(ordinary(1));
  const Frame doomed = pinned(GST_PAD_PEER(rig.harness()->srcpad), 99);
  rig.drain();
  expect_equal(rig.stat("frames"), 1);
  expect_equal(rig.stat_text("backend"), "level-zero");

  const Loss loss;
  rig.push(ordinary(2));
  rig.push(doomed);
  const Tensor rest = rig.make(ordinary(4));
  expect_equal(rest.levels(), "2 4 0 0 ");
  expect_equal(rest.each("source-id"), "0 0 ");
  expect_equal(drops(rig), "[][]");
}

}  // namespace
}  // namespace zescale::test
