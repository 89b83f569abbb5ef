// GStreamer's decoders repeat a time rather than go back: where streams are joined, and at B-frames
// in containers that do not give each frame a time. This puts such frames after one another.
#pragma once

#include <gst/gst.h>

namespace command {

class FrameTimes {
 public:
  enum class Step { regular, after_gap, moved_later };

  // In a program stream the rate is constant, and a frame may get the time of one soon after it.
  explicit FrameTimes(bool is_program_stream) : is_program_stream_(is_program_stream) {}

  // Corrects the next frame's time. Either value may be invalid.
  Step correct(GstClockTime& time, GstClockTime duration) {
    const GstClockTime given = time;
    Step step = Step::regular;
    if (length_ > 0 && GST_CLOCK_TIME_IS_VALID(time)) {
      const bool jumps = time > start_ + length_ * 3 / 2;
      const bool runs_ahead = is_program_stream_ && jumps && time < start_ + length_ * 5 &&
                              (!jumped_ || time == given_);
      if (time < start_ + GST_MSECOND) step = Step::moved_later;
      if (jumps && !runs_ahead) step = Step::after_gap;
      if (runs_ahead || step == Step::moved_later) time = start_ + length_;
      jumped_ = jumps;
    }
    given_ = given;
    start_ = time;
    length_ = GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0;
    return step;
  }

  void start_again() { *this = FrameTimes(is_program_stream_); }

 private:
  bool is_program_stream_;
  // Of the frame before.
  GstClockTime given_ = 0;
  GstClockTime start_ = 0;
  GstClockTime length_ = 0;
  bool jumped_ = true;
};

}  // namespace command
