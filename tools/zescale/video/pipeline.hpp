// A GStreamer pipeline around one zescale element. Elements are made and set one by one, never
// parsed from a string, so no file name or value can change the pipeline.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "../task.hpp"
#include "watchdog.hpp"

namespace command {

// A failure that other treatment of the sound may avoid.
struct TrackError : std::runtime_error {
  TrackError(const std::string& message, std::string id)
      : std::runtime_error(message), stream_id(std::move(id)) {}

  std::string stream_id;  // Of a track that gives no sound. Empty if the muxer refused some track.
};

class Pipeline {
 public:
  // Throws UsageError for a property that zescale lacks, or a value that it does not take.
  Pipeline(const Settings& defaults, const Task& task, Console& console);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  [[nodiscard]] GstElement* scaler() const { return scaler_; }
  [[nodiscard]] Console& console() const { return console_; }
  [[nodiscard]] Watchdog& watchdog() { return *watchdog_; }
  // A new element, which the pipeline owns.
  GstElement* add(const char* factory);
  // Links each to the next.
  static void link(std::initializer_list<GstElement*> chain);

  // Buffers at this pad show the watchdog that the pipeline has not stalled.
  void count_as_progress(GstPad* pad);

  // Runs until the first frame is at the sink. Throws the first error, as play() does.
  void preroll();
  // Plays to the end, or until finish(). With `duration`, which may give -1, it shows progress.
  Report play(const std::function<gint64()>& duration = {});
  // Returns once no streaming thread runs.
  void stop();
  // These end play() from streaming threads, whose callbacks must not throw.
  void finish();
  void fail(const std::string& message);
  void fail_track(const std::string& message, const std::string& stream_id);

  // Negative if it is not known.
  [[nodiscard]] gint64 duration() const;

 private:
  void run(GstState state, GstMessageType until, const std::function<gint64()>& duration);

  Console& console_;
  gint64 start_ = g_get_monotonic_time();
  GstElement* pipeline_ = nullptr;
  GstElement* scaler_ = nullptr;
  std::unique_ptr<Watchdog> watchdog_;  // From when GStreamer has scanned its plugins.
};

inline bool has_element(const char* factory) {
  return gst_registry_check_feature_version(gst_registry_get(), factory, 0, 0, 0) != FALSE;
}

using Probe = std::function<GstPadProbeReturn(GstPadProbeInfo*)>;
void add_probe(GstPad* pad, GstPadProbeType type, Probe probe);

// Calls `edit` with a copy of each caps that passes the pad, and sends that on in their place.
void edit_caps(GstPad* pad, std::function<void(GstCaps*)> edit);

// Calls `see` with each buffer that passes the pad. With `drop`, it goes no further.
void watch_buffers(GstPad* pad, std::function<void(GstBuffer*)> see, bool drop = false);

// Empty if there is none yet.
std::string stream_id(GstPad* pad);

// A time stamp of a buffer at this pad, as a time in the file. Negative if it has none.
gint64 stream_time(GstPad* pad, GstClockTime time);

// As a time in the output. Negative if it has none.
gint64 running_time(GstPad* pad, GstClockTime time);

// Whether it is an MP4's "moov" box, with the movie's header at its start.
inline bool is_movie_box(GstBuffer* box) {
  return gst_buffer_get_size(box) >= 48 && gst_buffer_memcmp(box, 4, "moov", 4) == 0 &&
         gst_buffer_memcmp(box, 12, "mvhd", 4) == 0;
}

// When a buffer ends, or failing that when it starts.
inline GstClockTime end_of(const GstBuffer* buffer) {
  const bool whole = GST_BUFFER_PTS_IS_VALID(buffer) && GST_BUFFER_DURATION_IS_VALID(buffer);
  return GST_BUFFER_PTS(buffer) + (whole ? GST_BUFFER_DURATION(buffer) : 0);
}

}  // namespace command
