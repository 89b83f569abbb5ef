// zebatch: timeouts, policies, and sources that stall, flush, fail or go.

#include <thread>

#include "tests/gst/elements/batch_rig.hpp"
#include "tests/gst/pipelines.hpp"

namespace zescale::test {
namespace {

using enum Liveness;

ELEMENT_TEST(batch_leaves_when_full_though_a_camera_is_dead) {
  BatchRig rig(tiny_items + patient + "batch-size=3");
  Camera& alive = rig.add(live);
  rig.add(live);
  alive.feed({1, 2, 3, 4});
  expect_equal(rig.take().levels(), "1 2 3 ");
  g_usleep(20'000);
  expect_equal(rig.batches_waiting(), 0);
  rig.set("batch-timeout=1000000");
  expect_equal(rig.take().levels(), "4 0 0 ");
}

ELEMENT_TEST(batch_waits_for_its_timeout_and_a_dead_camera_holds_up_no_file) {
  BatchRig rig(tiny_items + "batch-size=2 batch-timeout=60000000");
  Camera& clip = rig.add(file);
  rig.add(live);
  const gint64 start = g_get_monotonic_time();
  clip.feed({1});
  expect_equal(rig.take().levels(), "1 0 ");
  EXPECT(g_get_monotonic_time() - start >= 60'000);
}

ELEMENT_TEST(batch_policy_latest_keeps_each_pads_newest) {
  BatchRig rig(tiny_items + patient + "batch-size=2 policy=latest");
  Camera& fast = rig.add(live);
  Camera& slow = rig.add(live);
  fast.feed({1, 2, 3, 4, 5, 6, 7});
  slow.feed({50});
  expect_equal(rig.take().levels(), "7 50 ");
  expect_equal(fast.dropped(), 6);
  expect_equal(slow.dropped(), 0);

  // If replacing a frame restarted the wait, this would go on for ever.
  rig.set("batch-timeout=30000000");
  const gint64 give_up = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
  while (rig.batches_waiting() == 0) {
    EXPECT(g_get_monotonic_time() < give_up);
    fast.feed({8});
  }
  expect_equal(rig.take().levels(), "8 0 ");
}

// With timestamps that stand still, which GstAggregator's queue would take without end.
ELEMENT_TEST(batch_pushes_back_on_a_fast_source_and_serves_a_slow_one) {
  BatchRig rig(tiny_items + "batch-size=1 frames-in-flight=1");
  Camera& fast = rig.add(live);
  Camera& slow = rig.add(live);
  Gate gate(rig.source_pad());
  constexpr int frames = 40;
  std::atomic<int> pushed = 0;
  const std::jthread flood([&] {
    for (; pushed < frames; ++pushed) fast.push(numbered(1), 0);
  });
  gate.await_frame();
  g_usleep(50'000);
  expect(pushed <= 6, std::to_string(pushed) + " frames were taken");
  slow.feed({2});
  gate.open();
  std::string order;
  for (int i = 0; i <= frames; ++i) order += rig.take().each("source-id");
  expect(order.find('1') / 2 <= 7, order);
  expect_equal(fast.dropped(), 0);
}

ELEMENT_TEST(batch_drops_bad_buffers_and_names_their_pad) {
  BatchRig rig(tiny_items + "batch-size=4");
  Camera& good = rig.add();
  Camera& bad = rig.add();
  const auto expect_warning = [&](const char* words) {
    const std::string warning = rig.warning();
    expect(warning.starts_with("sink_1: ") && warning.find(words) != std::string::npos, warning);
    expect_equal(rig.warning(), "");
  };
  const Frame cut = numbered(9);
  gst_buffer_set_size(cut.buffer(), 100);
  good.feed({1, 2, 3});
  for (int tick = 0; tick < 2; ++tick) expect_equal(bad.push(cut, tick), GST_FLOW_OK);
  expect_warning("too short");
  const Owned<GstCaps> huge = parse_caps(video_caps("GRAY8", 40000, 8));
  expect_equal(bad.push(cut.buffer(), huge.get()), GST_FLOW_OK);
  expect_warning("32767");
  const Owned<GstCaps> absurd = parse_caps(video_caps("RGBA", 600'000'000, 1));
  const Owned<GstQuery> query(gst_query_new_allocation(absurd.get(), TRUE));
  EXPECT(!gst_pad_query(bad.pad(), query.get()));
  expect_equal(rig.error(), "");
  set_properties(bad.pad(), "crop-left=64");
  bad.push(numbered(9), 1);
  expect_warning("leaves nothing");
  set_properties(bad.pad(), "crop-left=0");
  bad.push(numbered(4), 2);
  rig.finish();
  expect_equal(rig.take().levels(), "1 2 3 4 ");
  expect_equal(bad.dropped(), 4);
  expect_equal(rig.error(), "");
}

ELEMENT_TEST(batch_goes_on_while_a_pad_changes_flushes_ends_and_goes) {
  BatchRig rig(tiny_items + patient + "batch-size=2");
  Camera& steady = rig.add(live);
  Camera& restless = rig.add(live);
  int level = 0;
  const auto expect_pair = [&](Camera& other, int width, Where where = Where::current()) {
    steady.feed({++level}, where);
    expect_equal(other.push(numbered(100, width), level), GST_FLOW_OK, "flow", where);
    expect_equal(rig.take(where).levels(), std::to_string(level) + " 100 ", "", where);
  };
  expect_pair(restless, 64);
  expect_pair(restless, 32);
  restless.send(gst_event_new_flush_start());
  expect_equal(restless.push(numbered(9, 32), 0), GST_FLOW_FLUSHING);
  expect_pair(steady, 64);
  restless.flush();
  expect_pair(restless, 32);
  restless.end();
  expect_pair(steady, 64);
  restless.release();
  expect_pair(rig.add(live), 48);
  while (const Owned<GstEvent> event{gst_harness_try_pull_event(rig.harness())}) {
    expect(GST_EVENT_IS_STICKY(event.get()) && GST_EVENT_TYPE(event.get()) != GST_EVENT_EOS,
           GST_EVENT_TYPE_NAME(event.get()));
  }
}

ELEMENT_TEST(batch_keeps_a_released_pads_frames_and_frees_its_thread) {
  BatchRig rig(tiny_items + "batch-size=8");
  Camera& leaving = rig.add();
  Camera& silent = rig.add();
  leaving.feed({1, 2, 3, 4});
  {
    const std::jthread blocked([&] { EXPECT(leaving.push(numbered(5), 4) < GST_FLOW_OK); });
    g_usleep(20'000);
    leaving.release();
  }
  silent.release();
  expect_equal(rig.take().levels(), "1 2 3 4 0 0 0 0 ");
  rig.add().feed({6});
  rig.finish();
  expect_equal(rig.take().levels(), "6 0 0 0 0 0 0 0 ");
}

ELEMENT_TEST(batch_flushes_downstream_when_every_pad_does) {
  BatchRig rig(tiny_items + "batch-size=2");
  Camera& camera = rig.add();
  camera.feed({1, 2, 3});
  expect_equal(rig.take().levels(), "1 2 ");
  for (const int level : {4, 6}) {
    camera.flush();
    rig.await_event(GST_EVENT_FLUSH_STOP);
    camera.push(numbered(level), 0);
    rig.finish();
    const Tensor after = rig.take();
    expect_equal(after.levels(), std::to_string(level) + " 0 ");
    expect_equal(after.buffer()->pts, 0);
  }
}

ELEMENT_TEST(batch_survives_a_seek_that_no_source_takes, needs_cpu) {
  BatchRig rig(tiny_items + patient + "batch-size=2");
  Camera& camera = rig.add(live);
  camera.feed({1});
  EXPECT(!gst_element_seek_simple(rig.element(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  camera.feed({2});
  expect_equal(rig.take().levels(), "1 2 ");
}

ELEMENT_TEST(batch_seeks_all_its_files) {
  const Owned<GstElement> pipeline = parse_pipeline(
      "zebatch name=b width=8 height=8 batch-size=2 ! fakesink name=sink "
      "videotestsrc ! video/x-raw,width=16,height=16,framerate=10/1 ! b. "
      "videotestsrc ! video/x-raw,width=32,height=16,framerate=10/1 ! b.");
  const Owned<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline.get()), "sink"));
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  for (const int second : {0, 7, 2}) {
    if (second > 0) {
      // One straight after another, as from a slider.
      for (int step = 20; step >= 0; --step) {
        EXPECT(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                       (second + step) * GST_SECOND));
      }
    }
    EXPECT(gst_element_get_state(pipeline.get(), nullptr, nullptr, 60 * GST_SECOND) ==
           GST_STATE_CHANGE_SUCCESS);
    GstSample* sample = nullptr;
    g_object_get(sink.get(), "last-sample", &sample, nullptr);
    const Tensor tensor({share(gst_sample_get_buffer(sample)), share(gst_sample_get_caps(sample))});
    expect_equal(gst_sample_get_segment(sample)->time, second * GST_SECOND);
    gst_sample_unref(sample);
    const std::string time = std::to_string(second * GST_SECOND) + " ";
    expect_equal(tensor.each("pts") + tensor.each("source-id"), time + time + "0 1 ");
  }
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

ELEMENT_TEST(batch_reports_its_timeout_as_latency, needs_cpu) {
  BatchRig rig(tiny_items);
  rig.add(live);
  for (const GstClockTime timeout : {40 * GST_MSECOND, 3 * GST_MSECOND}) {
    while (GstMessage* old = rig.pop(GST_MESSAGE_LATENCY)) gst_message_unref(old);
    g_object_set(rig.element(), "batch-timeout", timeout, nullptr);
    const Owned<GstQuery> query(gst_query_new_latency());
    EXPECT(gst_pad_query(rig.source_pad(), query.get()));
    gboolean is_live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;
    gst_query_parse_latency(query.get(), &is_live, &least, &most);
    EXPECT(is_live && least == 5 + timeout && most == GST_CLOCK_TIME_NONE);
  }
  GstMessage* message = rig.pop(GST_MESSAGE_LATENCY);
  EXPECT(message != nullptr);
  gst_message_unref(message);
}

ELEMENT_TEST(batch_runs_behind_a_pool_smaller_than_itself) {
  const Owned<GstElement> pipeline = parse_pipeline(
      "videotestsrc num-buffers=20 ! video/x-raw,format=NV12,width=64,height=48 ! "
      "zebatch name=b width=16 height=16 batch-size=8 ! fakesink");
  const Owned<GstElement> element(gst_bin_get_by_name(GST_BIN(pipeline.get()), "b"));
  bound_upstream_pool(Owned<GstPad>(gst_element_get_static_pad(element.get(), "sink_0")).get(), 3);
  expect_equal(play(pipeline.get()), "");
  expect_equal(stat_of(element.get(), "frames"), 20);
}

ELEMENT_TEST(batch_depth_is_invisible, needs_gpu) {
  const auto play_with = [](int depth) {
    BatchRig rig(tiny_items + "batch-size=3 frames-in-flight=" + std::to_string(depth));
    const std::array cameras{&rig.add(), &rig.add()};
    for (int tick = 0; tick < 20; ++tick) {
      cameras[0]->push(numbered(1 + tick, 16 + tick / 3 * 8), tick);
      if (tick < 15) cameras[1]->push(numbered(100 + tick, tick % 2 == 0 ? 16 : 40), tick);
      if (tick == 15) cameras[1]->release();
    }
    cameras[0]->end();
    rig.await_event(GST_EVENT_EOS);
    std::string log = rig.error() + rig.warning();
    while (rig.batches_waiting() > 0) {
      const Tensor batch = rig.take();
      log += batch.levels() + batch.each("xx") + std::to_string(batch.buffer()->pts) + "; ";
    }
    return log;
  };
  const std::string alone = play_with(1);
  expect(alone.starts_with("1 100 2 ") && std::ranges::count(alone, ';') == 12, alone);
  expect_equal(play_with(4), alone);
}

// However many jobs are in flight, and whether or not a source is left to hear of it.
ELEMENT_TEST(batch_without_a_link_is_an_error) {
  for (const std::string settings :
       {"frames-in-flight=1 batch-size=8", "frames-in-flight=4 batch-size=1"}) {
    for (const std::string frames : {"1", "200"}) {
      const Owned<GstElement> pipeline = parse_pipeline(take_string(
          g_strdup_printf("videotestsrc num-buffers=%s ! video/x-raw,width=16,height=16 ! zebatch "
                          "width=8 height=6 %s",
                          frames.c_str(), settings.c_str())));
      const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
      gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
      GstMessage* error = gst_bus_timed_pop_filtered(bus.get(), 60 * GST_SECOND, GST_MESSAGE_ERROR);
      expect(error != nullptr, settings);
      const GstStructure* details = nullptr;
      gst_message_parse_error_details(error, &details);
      int flow = 0;
      gst_structure_get_int(details, "flow-return", &flow);
      expect_equal(flow, GST_FLOW_NOT_LINKED, settings);
      gst_message_unref(error);
      gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    }
  }
}

}  // namespace
}  // namespace zescale::test
