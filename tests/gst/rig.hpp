// One element in a GstHarness, with a bus.
#pragma once

#include <gst/check/gstharness.h>

#include <functional>
#include <string>

#include "tests/gst/video.hpp"

namespace zescale::test {

inline constexpr GstClockTime frame_time = GST_SECOND / 30;

// A counter of the `stats` property.
guint64 stat_of(GstElement* element, const char* name);

class Rig {
 public:
  // `properties` is like "width=512 fit=cover". `downstream` is what the sink pad accepts.
  explicit Rig(const std::string& properties = {}, const std::string& downstream = "video/x-raw",
               const char* factory = "zescale");
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  [[nodiscard]] GstHarness* harness() const { return harness_; }
  [[nodiscard]] GstElement* element() const { return harness_->element; }
  void set(const std::string& properties) const;
  void accept(const std::string& downstream) const;

  // Sends these caps if they are new.
  void announce(GstCaps* caps);
  // Sends the frame's caps, and then the frame, with the next timestamp if it has none.
  GstFlowReturn push(const Frame& frame);
  // The next frame, under the caps that it left with.
  Frame pull(Where where = Where::current());
  Frame run(const Frame& frame, Where where = Where::current());
  // Expects that the frame gives no output, and an error on the bus with each of these in it.
  void expect_refusal(const Frame& frame, std::initializer_list<const char*> words,
                      Where where = Where::current());

  // The next message of this type, if there is one.
  [[nodiscard]] GstMessage* pop(GstMessageType type) const;
  // The text of the next error on the bus, or "".
  [[nodiscard]] std::string error() const;
  [[nodiscard]] guint64 stat(const char* name) const { return stat_of(element(), name); }
  [[nodiscard]] std::string stat_text(const char* name) const;
  // Asks for a pool as an upstream element would.
  [[nodiscard]] Owned<GstQuery> query_allocation(GstCaps* caps);

  // Sees what leaves the source pad, of these types, on the thread that pushes it.
  using Probe = std::function<GstPadProbeReturn(GstPadProbeInfo*)>;
  void watch(int types, Probe probe) const;

 private:
  Owned<GstBus> bus_;
  GstHarness* harness_;
  Owned<GstCaps> caps_;
  GAsyncQueue* output_caps_;  // One for each frame.
  int pushed_ = 0;
};

// What one frame becomes.
Frame scaled(const Frame& frame, const std::string& properties,
             const std::string& downstream = "video/x-raw", Where where = Where::current());

// Plays a pipeline to its end. Returns the text of its error, or "".
std::string play(GstElement* pipeline);
// Each "zescale" in the description gets this run's back end.
Owned<GstElement> parse_pipeline(std::string description);

}  // namespace zescale::test
