// What the zescale element does, apart from being a GObject.
#pragma once

#include <gst/base/gstbasetransform.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "gst/caps.hpp"
#include "gst/engine.hpp"
#include "gst/orientation.hpp"
#include "gst/pools.hpp"

namespace zescale::gst {

// Every frame is pushed from here, not by the base class, so that there is one way out whether or
// not frames are in flight. For the streaming thread, except where said.
class Scaler {
 public:
  explicit Scaler(GstBaseTransform* transform);

  // Any thread.
  SettingsStore& properties() { return properties_; }
  Engine& engine() { return engine_; }
  void set_active(bool active);  // Of the source pad.
  Owned<GstEvent> filter_upstream_event(Owned<GstEvent> event);
  void add_latency(GstQuery* query) const { engine_.add_latency(query, frame_duration_); }

  void stop();
  Owned<GstEvent> filter_downstream_event(Owned<GstEvent> event);

  // Chooses the output caps and gets ready for them.
  Owned<GstCaps> negotiate(GstCaps* input, Owned<GstCaps> offered);
  void decide_allocation(GstQuery* query);
  // `decided` is downstream's answer, or null in passthrough.
  bool propose_allocation(GstQuery* decided, GstQuery* query);

  // Takes up changed properties, and asks for new caps if they need them.
  void before_frame(GstBuffer* buffer);
  void mark_discont() { discont_ = true; }
  GstFlowReturn process(Owned<GstBuffer> buffer);

 private:
  struct Agreement {
    Owned<GstCaps> input_caps;
    Owned<GstCaps> offered;
    VideoFormat input;
    Negotiated output;
  };

  bool keeps_agreement(const Settings& settings);
  void prepare(const VideoFormat& input, const Source& source, const Framing& framing, bool moving);
  void publish(const Mapping& mapping);
  GstFlowReturn pass_on(Owned<GstBuffer> buffer);
  GstFlowReturn scale(Owned<GstBuffer> buffer, const Source& source, const Framing& framing,
                      const Agreement& agreed);

  GstBaseTransform* transform_;
  SettingsStore properties_;
  Settings settings_;  // Those in force, with `auto` direction resolved.
  OrientationTags tags_;
  std::optional<Agreement> agreement_;
  CropMotion motion_;
  bool discont_ = false;
  bool upstream_may_pad_ = false;  // We told it so, whatever downstream understands.
  std::atomic<GstClockTime> frame_duration_ = 0;

  OutputPool pool_;
  BytePool input_staging_;
  BytePool output_staging_;
  Engine engine_;

  std::mutex mapping_mutex_;
  std::optional<Mapping> mapping_;  // The latest, for navigation events.
};

}  // namespace zescale::gst
