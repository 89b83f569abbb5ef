// zebatch: what it learns from its sources, and sources that start late, pause or keep bad time.

#include "tests/gst/elements/batch_rig.hpp"
#include "tests/gst/pipelines.hpp"

namespace zescale::test {
namespace {

using enum Liveness;

Owned<GstElement> named(const Owned<GstElement>& pipeline, const char* name) {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline.get()), name));
}

bool takes_latency_message(const Rig& rig) {
  bool any = false;
  for (; GstMessage* message = rig.pop(GST_MESSAGE_LATENCY); any = true) gst_message_unref(message);
  return any;
}

std::string latency_of(const Rig& rig) {
  const Owned<GstQuery> query(gst_query_new_latency());
  if (gst_pad_query(rig.source_pad(), query.get()) == FALSE) return "none";
  gboolean is_live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query.get(), &is_live, &least, &most);
  if (is_live == FALSE) return "not live";
  return std::to_string(least) +
         (GST_CLOCK_TIME_IS_VALID(most) ? " to " + std::to_string(most) : " or more");
}

// Of the batch that a frame at `tick` gives. The item keeps its own.
void expect_time(BatchRig& rig, Camera& camera, int tick, GstClockTime wanted,
                 Where where = Where::current()) {
  camera.push(numbered(1), tick);
  const Tensor batch = rig.take(where);
  expect_equal(batch.buffer()->pts, wanted, "the batch's time", where);
  expect_equal(batch.each("pts"), std::to_string(tick * frame_time) + " ", "the item's", where);
}

void expect_both_clips(const std::string& decoder) {
  const std::string clip = "videotestsrc num-buffers=1 ! video/x-raw,width=16,height=16 ! ";
  const Owned<GstElement> pipeline =
      parse_pipeline("zebatch name=b width=8 height=8 batch-size=2 ! queue ! fakesink name=sink " +
                     clip + "b.sink_1 " + clip + "identity name=slow ! " + decoder + " ! b.sink_0");
  const Owned<GstPad> slow(gst_element_get_static_pad(named(pipeline, "slow").get(), "src"));
  watch_pad(slow.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) g_usleep(100'000);
    return GST_PAD_PROBE_OK;
  });
  std::string sources;
  const Owned<GstPad> pad(gst_element_get_static_pad(named(pipeline, "sink").get(), "sink"));
  watch_pad(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
    const Tensor batch(
        {share(GST_BUFFER(info->data)), Owned<GstCaps>(gst_pad_get_current_caps(pad.get()))});
    sources += batch.each("source-id") + "; ";
    return GST_PAD_PROBE_OK;
  });
  expect_equal(play(pipeline.get()), "");
  expect_equal(sources, "0 1 ; ", decoder);
}

ELEMENT_TEST(batch_waits_for_an_element_that_asks_for_its_pad_late, needs_cpu) {
  expect_both_clips("decodebin");
  expect_both_clips("parsebin");
}

ELEMENT_TEST(batch_warns_of_a_pad_that_cannot_be_served, needs_cpu) {
  BatchRig rig(tiny_items);
  Camera& first = rig.add();
  EXPECT(gst_element_request_pad_simple(rig.element(), "sink_00") == nullptr);
  expect_equal(rig.warning(), "There already is a pad sink_0");
  first.feed({1});
  rig.finish();
  expect_equal(rig.add().push(numbered(2), 0), GST_FLOW_EOS);
  EXPECT(rig.warning().starts_with("sink_1 was requested after the stream had ended"));
}

ELEMENT_TEST(batch_has_the_latency_of_the_cameras_that_answer, needs_cpu) {
  BatchRig rig(tiny_items + "batch-timeout=100");
  const auto latency = [&] { return latency_of(rig); };
  rig.add(mute);
  expect_equal(latency(), "none");
  rig.add(file);
  expect_equal(latency(), "not live");
  takes_latency_message(rig);
  rig.add(live).feed({1});
  EXPECT(takes_latency_message(rig));
  // A pad can hold four frames more.
  expect_equal(latency(), "105 to " + std::to_string(107 + 4 * frame_time));
  rig.add(live).feed({2});
  EXPECT(!takes_latency_message(rig));
  rig.set("min-upstream-latency=25 latency=1000");
  expect_equal(latency(), "1125 to " + std::to_string(1127 + 4 * frame_time));
}

ELEMENT_TEST(batch_never_has_less_room_than_latency, needs_cpu) {
  BatchRig rig(tiny_items + "batch-timeout=100");
  Camera& slow = rig.add(live);
  Camera& prompt = rig.add(live);
  slow.set_latency(GST_SECOND, GST_CLOCK_TIME_NONE);
  prompt.set_latency(0, 0);  // As an appsrc says.
  expect_equal(latency_of(rig), "1000000100 or more", "with no caps");
  prompt.push(numbered(1).buffer(),
              parse_caps("video/x-raw,format=GRAY8,width=64,height=48,framerate=0/1").get());
  expect_equal(latency_of(rig), "1000000100 or more", "with no frame rate");
  prompt.feed({2});
  const std::string bounded = "1000000100 to " + std::to_string(1'000'000'100 + 4 * frame_time);
  expect_equal(latency_of(rig), bounded);
  prompt.set_latency(GST_SECOND, 0);
  expect_equal(latency_of(rig), bounded, "with a source that has too little itself");
}

ELEMENT_TEST(batch_lasts_as_long_as_its_longest_file_and_can_seek, needs_cpu) {
  const Owned<GstElement> pipeline = parse_pipeline(
      "zebatch name=b width=8 height=8 ! fakesink "
      "videotestsrc num-buffers=20 ! video/x-raw,width=16,height=16,framerate=10/1 ! b. "
      "videotestsrc num-buffers=70 ! video/x-raw,width=16,height=16,framerate=10/1 ! b. "
      "videotestsrc num-buffers=30 ! video/x-raw,width=16,height=16,framerate=10/1 ! b.");
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  gst_element_get_state(pipeline.get(), nullptr, nullptr, 60 * GST_SECOND);
  gint64 duration = 0;
  gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration);
  const Owned<GstQuery> query(gst_query_new_seeking(GST_FORMAT_TIME));
  gst_element_query(pipeline.get(), query.get());
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  gboolean seekable = FALSE;
  gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  expect_equal(duration, 7 * GST_SECOND);
  EXPECT(seekable);
}

// As when clips of different lengths are looped by segment seeks.
ELEMENT_TEST(batch_does_not_wait_for_a_file_whose_segment_is_done) {
  BatchRig rig(tiny_items + "batch-size=3");
  Camera& shorter = rig.add();
  Camera& longer = rig.add();
  for (int round = 0; round < 2; ++round) {
    longer.feed({10, 11, 12});
    shorter.push(numbered(1), 3 * round);
    shorter.send(gst_event_new_segment_done(GST_FORMAT_TIME, 0));
    expect_equal(rig.take().levels(), "1 10 11 ");
    longer.send(gst_event_new_segment_done(GST_FORMAT_TIME, 0));
    expect_equal(rig.take().levels(), "12 0 0 ");
    rig.await_event(GST_EVENT_SEGMENT_DONE);
  }
}

ELEMENT_TEST(batch_goes_on_after_a_segment_with_no_frame, needs_cpu) {
  BatchRig rig(tiny_items);
  Camera& camera = rig.add();
  camera.send(gst_event_new_segment_done(GST_FORMAT_TIME, 0));
  g_usleep(20'000);
  camera.feed({1});
  expect_equal(rig.take().levels(), "1 ");
}

ELEMENT_TEST(batch_does_not_wait_for_a_file_during_its_gap) {
  BatchRig rig(tiny_items + "batch-size=2");
  Camera& sparse = rig.add();
  Camera& steady = rig.add();
  sparse.feed({1});
  sparse.send(gst_event_new_gap(frame_time, 2 * frame_time));
  steady.feed({10, 11, 12, 13});
  expect_equal(rig.take().levels(), "1 10 ");
  expect_equal(rig.take().levels(), "11 12 ");
  sparse.push(numbered(2), 3);
  rig.finish();
  expect_equal(rig.take().levels(), "2 13 ");
}

ELEMENT_TEST(batch_leaves_on_time_when_its_last_working_camera_has_gone) {
  BatchRig rig(tiny_items + patient + "batch-size=2");
  rig.add(mute);
  Camera& working = rig.add(live);
  working.feed({1});
  working.release();
  g_usleep(20'000);
  rig.set("batch-timeout=1000000");
  expect_equal(rig.take().levels(), "1 0 ");
}

// A sink that syncs would wait for it.
ELEMENT_TEST(batch_does_not_take_a_cameras_timestamp_from_the_future, needs_cpu) {
  BatchRig rig(tiny_items);
  Camera& steady = rig.add(live);
  Camera& wrong = rig.add(live);
  int now = 100;
  // Slightly ahead, in a burst, and far ahead.
  for (const int lead : {1, 27, 6, 12, 18, 24, 30, 36, 900'000}) {
    gst_harness_set_time(rig.harness(), ++now * frame_time);
    expect_time(rig, wrong, now + lead, now * frame_time - 5);
    expect_time(rig, steady, now, now * frame_time);
  }
  gst_harness_set_time(rig.harness(), 200 * frame_time);
  wrong.send(gst_event_new_gap(220 * frame_time, frame_time));
  GstClockTime time = 0;
  gst_event_parse_gap(rig.await_event(GST_EVENT_GAP).get(), &time, nullptr);
  expect_equal(time, 200 * frame_time - 5);
}

ELEMENT_TEST(batch_does_not_take_a_files_timestamp_beside_a_camera, needs_cpu) {
  BatchRig rig(tiny_items);
  Camera& camera = rig.add(live);
  Camera& clip = rig.add(file);
  expect_time(rig, camera, 0, 0);
  // The clock runs on in a pause, but the running time does not.
  gst_element_set_state(rig.element(), GST_STATE_PAUSED);
  gst_harness_set_time(rig.harness(), 10 * frame_time);
  expect_time(rig, clip, 5, 0);
  gst_element_set_state(rig.element(), GST_STATE_PLAYING);
  expect_time(rig, clip, 30, 10 * frame_time - 5);
  expect_time(rig, camera, 10, 10 * frame_time);
  // The camera may come back.
  camera.release();
  gst_harness_set_time(rig.harness(), 20 * frame_time);
  expect_time(rig, clip, 60, 20 * frame_time - 5);
}

// The sink adds the slow camera's latency to the time of every batch.
ELEMENT_TEST(batch_of_a_prompt_camera_does_not_wait_out_a_slow_ones_latency, needs_cpu) {
  BatchRig rig(tiny_items);
  Camera& slow = rig.add(live);
  Camera& prompt = rig.add(live);
  slow.set_latency(60 * frame_time, GST_CLOCK_TIME_NONE);
  prompt.set_latency(frame_time, frame_time);
  gst_harness_set_time(rig.harness(), 100 * frame_time);
  expect_time(rig, slow, 40, 40 * frame_time);
  expect_time(rig, prompt, 99, 41 * frame_time);
}

// Frames would replace each other while it waited.
ELEMENT_TEST(batch_policy_latest_lets_no_sink_wait, needs_cpu) {
  BatchRig rig(tiny_items + "policy=latest");
  Camera& camera = rig.add(live);
  gst_harness_set_time(rig.harness(), 10 * frame_time);
  expect_time(rig, camera, 10, 10 * frame_time);
  gst_harness_push_upstream_event(rig.harness(), gst_event_new_latency(3 * frame_time));
  gst_harness_set_time(rig.harness(), 20 * frame_time);
  expect_time(rig, camera, 15, 15 * frame_time);
  expect_time(rig, camera, 20, 17 * frame_time);
  rig.set("policy=every");
  expect_time(rig, camera, 20, 20 * frame_time);
}

ELEMENT_TEST(batch_passes_on_a_flush_that_keeps_the_time, needs_cpu) {
  BatchRig rig(tiny_items);
  const Camera& camera = rig.add(live);
  for (const gboolean resets : {0, 1}) {
    camera.send(gst_event_new_flush_start());
    camera.send(gst_event_new_flush_stop(resets));
    gboolean passed = -1;
    gst_event_parse_flush_stop(rig.await_event(GST_EVENT_FLUSH_STOP).get(), &passed);
    expect_equal(passed, resets);
  }
}

}  // namespace
}  // namespace zescale::test
