// The times of zebatch's batches and gaps.
//
// They all leave through one pad, so while a sink that syncs waits for one, every source waits.
// Once a source is live, none may therefore set a time that the sink would wait long for.
#pragma once

#include <algorithm>
#include <atomic>

#include "gst/elements/batch/batch_frame.hpp"

namespace zescale::gst {

// For the thread that makes batches, except where said.
class Timeline {
 public:
  explicit Timeline(GstElement* element) : element_(element) {}

  // Any thread. The running time, which stands still unless the element plays. None with no clock.
  [[nodiscard]] GstClockTime now() const;
  // Any thread. The latest time that a frame which arrives now may give its batch. The pipeline
  // waits out the `longest` latency of all sources, of which this frame has spent only its `own`.
  [[nodiscard]] GstClockTime limit_for(GstClockTime time, GstClockTime own,
                                       GstClockTime longest) const;
  // Any thread. From a latency event: how long after a buffer's time the sinks take it.
  void set_sink_latency(GstClockTime latency) { sink_latency_ = latency; }

  // It holds until reset(): a file has run ahead of the clock by then, and a camera may come back.
  void note_live() { live_ = true; }
  // It may be before last().
  [[nodiscard]] GstClockTime time_of(const BatchFrame& frame) const;
  [[nodiscard]] GstClockTime last() const { return last_; }
  void advance(GstClockTime time) { last_ = std::max(last_, time); }
  // After a flush.
  void reset();

 private:
  GstElement* element_;
  std::atomic<GstClockTime> sink_latency_ = 0;
  bool live_ = false;
  GstClockTime last_ = 0;
};

}  // namespace zescale::gst
