#include "gst/elements/batch/timeline.hpp"

namespace zescale::gst {
namespace {

// No less than 0.
GstClockTime before(GstClockTime time, GstClockTime span) {
  return GST_CLOCK_TIME_IS_VALID(time) ? time - std::min(time, span) : time;
}

}  // namespace

GstClockTime Timeline::now() const {
  GST_OBJECT_LOCK(element_);
  const bool plays = GST_STATE(element_) == GST_STATE_PLAYING;
  const GstClockTime paused_at = GST_ELEMENT_START_TIME(element_);
  const GstClockTime base = element_->base_time;
  GST_OBJECT_UNLOCK(element_);
  if (!plays) return GST_CLOCK_TIME_IS_VALID(paused_at) ? paused_at : 0;
  const Owned<GstClock> clock(gst_element_get_clock(element_));
  return clock ? before(gst_clock_get_time(clock.get()), base) : GST_CLOCK_TIME_NONE;
}

GstClockTime Timeline::limit_for(GstClockTime time, GstClockTime own, GstClockTime longest) const {
  const GstClockTime arrival = now();
  // A time from the future says nothing of when the frame was taken, so it counts as overdue.
  return before(arrival, time > arrival ? longest : before(longest, own));
}

GstClockTime Timeline::time_of(const BatchFrame& frame) const {
  if (!live_) return frame.time;
  const GstClockTime time = std::min(frame.time, frame.time_limit);
  if (frame.config->settings.policy != BatchPolicy::latest) return time;
  // Frames would replace each other for as long as the sink waited, so it must not wait at all.
  return std::min(time, before(now(), sink_latency_));
}

void Timeline::reset() {
  live_ = false;
  last_ = 0;
}

}  // namespace zescale::gst
