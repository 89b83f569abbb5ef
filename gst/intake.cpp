#include "gst/intake.hpp"

#include <utility>

namespace zescale::gst {
namespace {

bool follows_tags(const Settings& settings) {
  return settings.direction == GST_VIDEO_ORIENTATION_AUTO;
}

}  // namespace

Intake::Intake(GstElement* element, GstPad* source_pad, bool reports_uploads)
    : element_(element),
      properties_(G_OBJECT(element),
                  [this, reports_uploads] { return engine_.stats(reports_uploads); }),
      engine_(element, source_pad) {
  gst_segment_init(&segment_, GST_FORMAT_UNDEFINED);
}

void Intake::add_latency(GstQuery* query, int waiting) const {
  engine_.add_latency(query, frame_duration_, waiting);
}

void Intake::set_caps(GstCaps* caps) {
  caps_.reset();
  format_ = parse_video_caps(caps, "input");
  caps_ = share(caps);
  frame_duration_ = format_.frame_duration();
}

Owned<GstEvent> Intake::filter(Owned<GstEvent> event) {
  engine_.before_event(event.get());
  if (!GST_EVENT_IS_SERIALIZED(event.get())) return event;
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment(event.get(), &segment_);
  }
  return tags_.filter(std::move(event), follows_tags(properties()));
}

Owned<GstEvent> Intake::before_frame(GstBuffer* buffer) {
  sync_controlled_properties(GST_OBJECT(element_), segment_, buffer);
  Owned<GstEvent> correction = tags_.correction(follows_tags(properties()));
  if (correction) engine_.drain();
  return correction;
}

bool Intake::moving(const Source& source) {
  return motion_.moving(source, crop_is_controlled(GST_OBJECT(element_)));
}

bool Intake::was_moving() const {
  return motion_.was_moving() || crop_is_controlled(GST_OBJECT(element_));
}

std::unique_ptr<InputFrame> Intake::read(GstBuffer* buffer, const Source& source) {
  return std::make_unique<InputFrame>(share(buffer), format_, source.size, staging_,
                                      engine_.allocator());
}

void Intake::stop() {
  engine_.stop();
  staging_.reset();
  caps_.reset();
  gst_segment_init(&segment_, GST_FORMAT_UNDEFINED);
  tags_ = {};
  motion_ = {};
}

}  // namespace zescale::gst
