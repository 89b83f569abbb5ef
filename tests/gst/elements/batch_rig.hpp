// A zebatch in a Rig, and sources for its pads.
#pragma once

#include <list>

#include "tests/gst/elements/tensor.hpp"

namespace zescale::test {

// A mute source answers no latency query, as when its decoder has not been linked yet.
enum class Liveness { file, live, mute };

// A source pad, linked to a request pad. It has no thread: the caller's pushes.
class Camera {
 public:
  // Its pad is sink_NUMBER, and its stream "camera-NUMBER".
  Camera(GstElement* element, int number, Liveness liveness, const std::string& properties = {});
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera() { release(); }

  // The element's.
  [[nodiscard]] GstPad* pad() const { return pad_.get(); }
  [[nodiscard]] guint64 dropped() const;
  // What it answers from now on. At first that is 5 to 7 ns.
  void set_latency(GstClockTime least, GstClockTime most) {
    least_ = least;
    most_ = most;
  }
  // Sends the caps if they are new, and then the buffer.
  GstFlowReturn push(GstBuffer* buffer, GstCaps* caps);
  // At the time `tick` × frame_time.
  GstFlowReturn push(const Frame& frame, int tick);
  // Frames that are numbered() by these levels, one tick apart.
  void feed(std::initializer_list<int> levels, Where where = Where::current());
  bool send(GstEvent* event) const;
  void send_segment(GstClockTime base = 0) const;
  void end() const { send(gst_event_new_eos()); }
  void flush() const;
  void release();

 private:
  GstElement* element_;
  std::atomic<GstClockTime> least_ = 5;
  std::atomic<GstClockTime> most_ = 7;
  Owned<GstPad> source_;
  Owned<GstPad> pad_;
  Owned<GstCaps> caps_;
  int tick_ = 0;
};

// It has no pad until add() is called.
struct BatchRig : Rig {
  explicit BatchRig(const std::string& properties, const std::string& downstream = "other/tensors");
  BatchRig(const BatchRig&) = delete;
  BatchRig& operator=(const BatchRig&) = delete;
  ~BatchRig() { gst_element_set_state(element(), GST_STATE_NULL); }

  // Numbered from 0.
  Camera& add(Liveness liveness = Liveness::file, const std::string& properties = {}) {
    return cameras.emplace_back(element(), static_cast<int>(cameras.size()), liveness, properties);
  }
  Tensor take(Where where = Where::current()) { return Tensor(pull_sample(where)); }
  // Ends every camera, and waits until that has gone downstream.
  void finish(Where where = Where::current());
  // The next event of this type.
  Owned<GstEvent> await_event(GstEventType type, Where where = Where::current());
  [[nodiscard]] int batches_waiting() const {
    return static_cast<int>(gst_harness_buffers_in_queue(harness()));
  }

  std::list<Camera> cameras;
};

// Tiny items, whose levels tell their frames.
inline const std::string tiny_items = "width=8 height=6 fit=stretch ";
// A timeout that no test reaches.
inline const std::string patient = "batch-timeout=600000000000 ";

}  // namespace zescale::test
