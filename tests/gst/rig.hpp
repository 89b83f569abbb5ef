// One element in a GstHarness, with a bus. A zeladder has no source pad in it.
#pragma once

#include <gst/check/gstharness.h>

#include <atomic>
#include <functional>
#include <semaphore>
#include <string>

#include "tests/gst/video.hpp"

namespace zescale::test {

inline constexpr GstClockTime frame_time = GST_SECOND / 30;

// A counter of the `stats` property.
guint64 stat_of(GstElement* element, const char* name);

// `properties` is like "width=512 fit=cover".
void set_properties(gpointer object, const std::string& properties);

// Sees what passes a pad, of these types, on the thread that sends it.
using Probe = std::function<GstPadProbeReturn(GstPadProbeInfo*)>;
void watch_pad(GstPad* pad, int types, Probe probe);

// Holds the first buffer that leaves a pad, so that those behind it stay in flight.
class Gate {
 public:
  explicit Gate(GstPad* pad);
  void await_frame() { reached_.acquire(); }
  void open() { opened_.release(); }

 private:
  std::atomic<bool> used_ = false;
  std::binary_semaphore reached_{0};
  std::binary_semaphore opened_{0};
};

struct Sample {
  Owned<GstBuffer> buffer;
  Owned<GstCaps> caps;
};

class Rig {
 public:
  // `downstream` is what the sink pad accepts.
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
  Sample pull_sample(Where where = Where::current());
  Frame pull(Where where = Where::current());
  Frame run(const Frame& frame, Where where = Where::current());
  bool send(GstEvent* event) const;
  void send_segment(GstClockTime start = 0) const;
  // Starts a flush in the middle of the next negotiation on `pad`.
  void flush_at_caps_query(GstPad* pad) const;
  // Returns when the frames in flight have left.
  void drain() const;
  // Expects that the frame gives no output, and an error on the bus with each of these in it.
  void expect_refusal(const Frame& frame, std::initializer_list<const char*> words,
                      Where where = Where::current());

  // The next message of this type, if there is one.
  [[nodiscard]] GstMessage* pop(GstMessageType type) const;
  // The text of the next error on the bus, or "".
  [[nodiscard]] std::string error() const;
  [[nodiscard]] std::string warning() const;
  [[nodiscard]] guint64 stat(const char* name) const { return stat_of(element(), name); }
  [[nodiscard]] std::string stat_text(const char* name) const;
  // Asks for a pool as an upstream element would.
  [[nodiscard]] Owned<GstQuery> query_allocation(GstCaps* caps);

  [[nodiscard]] GstPad* source_pad() const { return GST_PAD_PEER(harness_->sinkpad); }
  void watch(int types, Probe probe) const { watch_pad(source_pad(), types, std::move(probe)); }
  // The least and the most latency that `pad` reports when upstream's are 5 and 7 ns.
  [[nodiscard]] std::pair<GstClockTime, GstClockTime> latency(GstPad* pad) const;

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
// Each of our elements in the description gets this run's back end.
Owned<GstElement> parse_pipeline(std::string description);

}  // namespace zescale::test
