#include "tests/gst/elements/batch_rig.hpp"

namespace zescale::test {

Camera::Camera(GstElement* element, int number, Liveness liveness, const std::string& properties)
    : element_(element),
      source_(GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC)))),
      pad_(gst_element_request_pad_simple(element, ("sink_" + std::to_string(number)).c_str())) {
  EXPECT(pad_ != nullptr);
  set_properties(pad(), properties);
  gst_pad_set_event_function(source_.get(), [](GstPad*, GstObject*, GstEvent* event) {
    gst_event_unref(event);
    return FALSE;
  });
  watch_pad(source_.get(), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM,
            [this, liveness](GstPadProbeInfo* info) {
              if (GST_QUERY_TYPE(info->data) != GST_QUERY_LATENCY) return GST_PAD_PROBE_OK;
              if (liveness == Liveness::mute) return GST_PAD_PROBE_DROP;
              gst_query_set_latency(GST_QUERY(info->data),
                                    liveness == Liveness::live ? TRUE : FALSE, least_, most_);
              return GST_PAD_PROBE_HANDLED;
            });
  gst_pad_set_active(source_.get(), TRUE);
  gst_pad_link_full(source_.get(), pad(), GST_PAD_LINK_CHECK_NOTHING);
  send(gst_event_new_stream_start(("camera-" + std::to_string(number)).c_str()));
}

guint64 Camera::dropped() const {
  guint64 count = 0;
  g_object_get(pad(), "dropped", &count, nullptr);
  return count;
}

GstFlowReturn Camera::push(GstBuffer* buffer, GstCaps* caps) {
  if (!caps_ || gst_caps_is_equal(caps_.get(), caps) == FALSE) send(gst_event_new_caps(caps));
  if (!caps_) send_segment();
  caps_ = share(caps);
  return gst_pad_push(source_.get(), gst_buffer_ref(buffer));
}

GstFlowReturn Camera::push(const Frame& frame, int tick) {
  frame.buffer()->pts = tick * frame_time;
  frame.buffer()->duration = frame_time;
  tick_ = tick + 1;
  return push(frame.buffer(), frame.caps());
}

void Camera::feed(std::initializer_list<int> levels, Where where) {
  for (const int level : levels)
    expect_equal(push(numbered(level), tick_), GST_FLOW_OK, "flow", where);
}

bool Camera::send(GstEvent* event) const {
  return gst_pad_push_event(source_.get(), event) != FALSE;
}

void Camera::send_segment(GstClockTime base) const {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.base = base;
  send(gst_event_new_segment(&segment));
}

void Camera::flush() const {
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
  send_segment();
}

void Camera::release() {
  if (GST_OBJECT_PARENT(pad()) != nullptr) gst_element_release_request_pad(element_, pad());
}

BatchRig::BatchRig(const std::string& properties, const std::string& downstream)
    : Rig(properties, downstream, "zebatch") {
  gst_element_release_request_pad(element(), GST_PAD_PEER(harness()->srcpad));
}

void BatchRig::finish(Where where) {
  for (const Camera& camera : cameras) camera.end();
  await_event(GST_EVENT_EOS, where);
}

Owned<GstEvent> BatchRig::await_event(GstEventType type, Where where) {
  for (;;) {
    Owned<GstEvent> event(gst_harness_pull_event(harness()));
    if (!event) expect(false, std::string("no ") + gst_event_type_get_name(type) + " came", where);
    if (GST_EVENT_TYPE(event.get()) == type) return event;
  }
}

}  // namespace zescale::test
