// A frame on its way from a pad of zebatch to a batch, and the items that it becomes.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "gst/elements/tensor/batch.hpp"
#include "gst/elements/tensor/tensor_shape.hpp"
#include "gst/memory/frames.hpp"

namespace zescale::gst {

using SteadyClock = std::chrono::steady_clock;

// The element's properties, between two changes.
struct BatchConfig {
  // Throws an Error that names the property.
  explicit BatchConfig(Settings properties) : settings(std::move(properties)), spec(settings) {}

  Settings settings;
  TensorSpec spec;
};

// What a pad's events have said of its frames.
struct PadStream {
  VideoFormat format;
  std::string id;
  GstVideoOrientationMethod tagged_direction = GST_VIDEO_ORIENTATION_IDENTITY;
};

struct BatchItem {
  Item item;
  Owned<GstStructure> fields;
};

// With no items it only takes its turn, as a gap or a bad buffer does.
struct BatchFrame {
  Owned<GstPad> pad{};
  GstClockTime time = 0;                          // Running time.
  GstClockTime time_limit = GST_CLOCK_TIME_NONE;  // Timeline::limit_for(), as it arrived.
  GstClockTime stream_time = GST_CLOCK_TIME_NONE;
  GstClockTime duration = GST_CLOCK_TIME_NONE;
  SteadyClock::time_point arrival = SteadyClock::now();
  bool live = false;
  GstClockTime gap_end = 0;  // Of a gap: its pad has nothing before this running time.

  Owned<GstBuffer> buffer{};
  std::shared_ptr<const PadStream> stream{};
  std::shared_ptr<InputFrame> input{};
  std::shared_ptr<FrameOrigin> origin{};
  bool dynamic_crop = false;
  int hold_limit = 0;  // How many such frames upstream can spare; 0 for any number.

  // These two follow from the third.
  std::shared_ptr<const Plan> kind{};
  std::vector<BatchItem> items{};
  std::shared_ptr<const BatchConfig> config{};
};

}  // namespace zescale::gst
