// What zebatch learns of its sources as a whole.
//
// GstAggregator's own answers would not do. Its latency query fails if one source does not answer,
// its duration is the first source's, and it says that nothing can seek.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "gst/handles.hpp"

namespace zescale::gst {

struct Latency {
  bool live = false;
  GstClockTime least = 0;
  GstClockTime most = GST_CLOCK_TIME_NONE;
};

// Empty if the peer of that sink pad does not answer.
std::optional<Latency> upstream_latency(GstPad* pad);

// Any thread.
class Sources {
 public:
  // Tells a sink pad its source's latency. Returns how much of that source's time the pad can hold,
  // or none if it has no frame rate.
  using NoteLatency = GstClockTime (*)(GstPad*, const Latency&);

  explicit Sources(GstElement* element) : element_(element) {}

  // Each goes by the sources that answer, and fails if none does.
  bool answer_latency(GstQuery* query, std::chrono::nanoseconds timeout, NoteLatency note_latency);
  bool answer_duration(GstQuery* query) const;
  bool answer_seeking(GstQuery* query) const;

  // A source's. If the last answer did not allow for it, the pipeline is told to ask again.
  void note(const Latency& latency);
  // Of the live sources that the pipeline knows of.
  [[nodiscard]] GstClockTime longest_latency() const;
  // As streaming starts.
  void reset();

  // Whether the bin's first preroll waits for an element, such as decodebin, that asks for its pad
  // only once it has seen data.
  [[nodiscard]] bool are_starting() const;

 private:
  GstElement* element_;
  std::chrono::steady_clock::time_point start_;
  // The pipeline knows of live sources whose latency is below this.
  std::atomic<GstClockTime> allowed_ = 0;
};

}  // namespace zescale::gst
