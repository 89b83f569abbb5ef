// From GStreamer 1.24, frames that stay in CUDA memory leave as soon as their job is on a stream.
// The stand-in runs work only when it is waited for, and ends the process at a missing order.

#include <string>
#include <thread>
#include <vector>

#include "tests/devices/probe.hpp"
#include "tests/gst/branch.hpp"
#include "tests/gst/memory/cuda_producer.hpp"

namespace zescale::test {
namespace {

using test_device::FaultKind;
using test_device::probe;

constexpr const char* on_card = "video/x-raw(memory:CUDAMemory)";

Frame numbered_noise(int seed) { return Frame(video_caps("NV12", 100, 60)).noise(seed); }

void expect_scaled(const Frame& output, int seed, const std::string& settings = "width=40") {
  expect(same_pixels(download(output), scaled(numbered_noise(seed), settings)),
         "frame " + std::to_string(seed));
}

ELEMENT_TEST(cuda_stream_order_needs_no_thread_and_no_events, needs_cuda_streams) {
  constexpr int frames = 8;
  CudaProducer decoder;
  std::vector<Frame> inputs;
  inputs.reserve(frames);
  for (int i = 0; i < frames; ++i) inputs.push_back(decoder.upload(numbered_noise(i)));
  Rig rig("width=40 frames-in-flight=4", on_card);
  rig.watch(GST_PAD_PROBE_TYPE_BUFFER, [pusher = std::this_thread::get_id()](GstPadProbeInfo*) {
    EXPECT(std::this_thread::get_id() == pusher);
    return GST_PAD_PROBE_OK;
  });
  test_device::Counts before;
  for (int i = 0; i < frames; ++i) {
    if (i == frames / 2) before = probe().calls();  // Each slot has sent its parameters.
    synchronize(inputs[i]);
    EXPECT(rig.push(inputs[i]) == GST_FLOW_OK);
    expect_equal(gst_harness_buffers_received(rig.harness()), i + 1);
    EXPECT(gst_buffer_is_writable(inputs[i].buffer()) && needs_sync(inputs[i]));
  }
  expect_equal(probe().calls()["cuStreamWaitEvent"], before["cuStreamWaitEvent"]);
  for (int i = 0; i < frames; ++i) {
    const Frame output = rig.pull();
    EXPECT(needs_sync(output));
    expect_scaled(output, i);
  }
  expect_equal(rig.stat("resident-frames"), frames);
  expect_equal(rig.stat("peak-in-flight"), 4);
}

ELEMENT_TEST(cuda_stream_order_shares_events_among_like_frames, needs_cuda_streams) {
  constexpr int frames = 200;
  CudaProducer decoder;
  const std::array inputs{decoder.upload(numbered_noise(0)), decoder.upload(numbered_noise(1))};
  Rig rig("width=40", on_card);
  rig.run(inputs[0]);  // After the self-test.
  test_device::Counts before = probe().calls();
  for (int i = 0; i < frames; ++i) EXPECT(rig.push(inputs.at(i % 2)) == GST_FLOW_OK);
  EXPECT(probe().calls()["cuEventRecord"] - before["cuEventRecord"] < frames / 2);
  // It still waits, so that a hang is noticed.
  EXPECT(probe().calls()["cuEventQuery"] - before["cuEventQuery"] > frames / 20);
  for (int i = 0; i < frames; ++i) expect_scaled(rig.pull(), i % 2);
  expect_equal(rig.stat("resident-frames"), frames + 1);
}

ELEMENT_TEST(cuda_stream_order_follows_a_change_among_like_frames, needs_cuda_streams) {
  constexpr int frames = 60;
  const auto colour = [](int i) { return i < 40 || i % 7 == 0 ? 0xff000000U : 0xffff0000U; };
  const std::string settings = "width=40 height=40 fit=contain";
  CudaProducer decoder;
  const Frame input = decoder.upload(numbered_noise(0));
  Rig rig(settings, on_card);
  for (int i = 0; i < frames; ++i) {
    g_object_set(rig.element(), "border-color", colour(i), nullptr);
    EXPECT(rig.push(input) == GST_FLOW_OK);
  }
  for (int i = 0; i < frames; ++i) {
    expect_scaled(rig.pull(), 0, settings + " border-color=" + std::to_string(colour(i)));
  }
}

ELEMENT_TEST(cuda_stream_order_lets_one_surface_be_written_again, needs_cuda_streams) {
  for (const auto write : {&CudaProducer::upload, &CudaProducer::write_on_host}) {
    CudaProducer decoder(1);
    Rig rig("width=40", on_card);
    for (int i = 0; i < 6; ++i)
      EXPECT(rig.push((decoder.*write)(numbered_noise(i))) == GST_FLOW_OK);
    for (int i = 0; i < 6; ++i) expect_scaled(rig.pull(), i);
  }
}

ELEMENT_TEST(cuda_stream_order_reaches_the_stream_of_downstream, needs_cuda_streams) {
  CudaProducer decoder(1);
  CudaProducer encoder(decoder, 0);
  Rig rig("width=40", on_card);
  encoder.consume(rig, scaled(numbered_noise(0), "width=40"));
  for (int i = 0; i < 6; ++i) {
    EXPECT(rig.push(decoder.upload(numbered_noise(i))) == GST_FLOW_OK);
    expect_equal(gst_harness_buffers_received(rig.harness()), i + 1);
    const Frame output = rig.pull();
    EXPECT(encoder.owns(output));
    expect_scaled(output, i);
  }
}

ELEMENT_TEST(cuda_stream_order_mixes_with_other_frames_and_outlives_its_producer,
             needs_cuda_streams) {
  Rig rig("", "", "zeladder");
  Branch small(rig, "width=20", on_card);
  Branch large(rig, "width=40", on_card);
  {
    CudaProducer decoder;
    CudaProducer foreign;
    for (int i = 0; i < 9; ++i) {
      if (i % 3 == 0) rig.drain();
      EXPECT(rig.push((i % 3 == 2 ? foreign : decoder).upload(numbered_noise(i))) == GST_FLOW_OK);
    }
    rig.drain();
    EXPECT(rig.push(decoder.upload(numbered_noise(9))) == GST_FLOW_OK);
  }
  for (int i = 0; i < 10; ++i) {
    expect_scaled(small.pull(), i, "width=20");
    expect_scaled(large.pull(), i);
  }
  expect_equal(rig.stat("resident-frames"), 7);
}

ELEMENT_TEST(cuda_stream_order_is_off_with_one_frame_in_flight, needs_cuda_streams) {
  CudaProducer decoder;
  Rig rig("width=40 frames-in-flight=1", on_card);
  rig.run(decoder.upload(numbered_noise(0)));
  const Frame input = decoder.upload(numbered_noise(1));
  const std::uint64_t polls = probe().calls()["cuEventQuery"];
  rig.run(input);
  EXPECT(probe().calls()["cuEventQuery"] > polls);
}

ELEMENT_TEST(cuda_stream_order_reports_the_failure_of_a_frame_that_has_left, needs_cuda_streams) {
  for (const bool at_end : {true, false}) {
    CudaProducer decoder;
    Rig rig("backend=auto width=40 frames-in-flight=2", on_card);
    const Frame input = decoder.upload(numbered_noise(0));
    rig.run(input);
    rig.run(input);
    probe().inject({FaultKind::lost, 1, "cuEventQuery"});
    if (at_end) {
      rig.send(gst_event_new_eos());
      EXPECT(rig.error().find("cuEventQuery") != std::string::npos);
    } else {
      rig.expect_refusal(input, {"cuEventQuery"});
    }
    probe().inject({});
  }
}

// The stand-in ends the process if that stream is used after its producer has destroyed it.
ELEMENT_TEST(cuda_stream_order_reports_a_hang_and_lets_go_of_the_stream, needs_cuda_streams) {
  {
    CudaProducer decoder;
    const Frame input = decoder.upload(numbered_noise(0));
    Rig rig("width=40", on_card);
    for (int i = 0; i < 20; ++i) expect_scaled(rig.run(input), 0);
    g_setenv("ZESCALE_GPU_TIMEOUT_MS", "50", TRUE);
    probe().inject({FaultKind::hang, 1, ""});
    int pushed = 0;
    while (pushed < 100 && rig.push(input) == GST_FLOW_OK) ++pushed;
    EXPECT(rig.error().find("50 ms") != std::string::npos);
    g_unsetenv("ZESCALE_GPU_TIMEOUT_MS");
    probe().inject({});
  }
  CudaProducer next;
  expect_scaled(Rig("width=40", on_card).run(next.upload(numbered_noise(1))), 1);
}

ELEMENT_TEST(cuda_stream_order_gives_a_job_that_does_not_start_to_the_cpu, needs_cuda_streams) {
  for (const std::string choice : {"auto", "cuda"}) {
    CudaProducer decoder;
    Rig rig("width=40 backend=" + choice, on_card);
    const Frame first = rig.run(decoder.upload(numbered_noise(0)));
    const Frame input = decoder.upload(numbered_noise(1));
    probe().inject({FaultKind::memory, 1, "cuLaunchKernel"});
    if (choice == "auto") {
      expect_scaled(rig.run(input), 1, "width=40 backend=cpu");
    } else {
      rig.expect_refusal(input, {"cuLaunchKernel"});
    }
    probe().inject({});
    expect_scaled(first, 0);
  }
}

}  // namespace
}  // namespace zescale::test
