// filesrc ! decodebin, which hands on the main video track and, if they are wanted, the sound
// tracks. It corrects what GStreamer says of the video's colours and times.
#pragma once

#include <gst/video/video.h>

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "contents.hpp"
#include "pipeline.hpp"

namespace command {

// Where the tracks go. These run on streaming threads, and may throw.
struct TrackHandlers {
  // Builds what follows the scaler. `caps` are the corrected ones.
  std::function<void(const GstCaps* caps)> video;
  // If there is none, sound is not decoded, and no track that is left out gets a warning.
  std::function<void(GstPad* pad, const GstCaps* caps)> sound;
  // Whether that sound is wanted without decoding.
  std::function<bool(GstPad* pad, const GstCaps* caps)> copies;
};

class Decoder {
 public:
  Decoder(Pipeline& pipeline, const std::string& input, TrackHandlers handlers);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { pipeline_.stop(); }

  // Whether the container says where its key frames are.
  [[nodiscard]] bool has_index() const { return is_mp4_ || is_matroska_; }
  [[nodiscard]] bool is_mp4() const { return is_mp4_; }
  [[nodiscard]] bool is_matroska() const { return is_matroska_; }
  // Whether the video has alpha, decoded or not.
  [[nodiscard]] bool has_alpha() const { return has_alpha_; }
  [[nodiscard]] bool has_interlaced_frames() const { return has_interlaced_frames_; }
  // Whether an MP4 names its tracks in a way that libavformat may not read.
  [[nodiscard]] bool has_mp4_track_names() const { return has_mp4_track_names_; }
  [[nodiscard]] const Contents& contents() const { return contents_; }
  // Of the file, or failing that of its video. Negative if it is not known.
  [[nodiscard]] gint64 duration() const;
  // Of the tracks that the container lists, and the demuxer did not give.
  void warn_of_missed_tracks();
  // Once the file is decoded to its end, into this many frames.
  void warn_of_damage(std::uint64_t frames) const;
  // How far into the file any track has come.
  [[nodiscard]] gint64 end() const { return end_; }

 private:
  static void on_element(GstBin* bin, GstElement* element, Decoder* self);
  static GstPadProbeReturn on_mp4_box(GstPad* pad, GstPadProbeInfo* info, gpointer decoder);
  static void on_mp4_track(GstElement* demuxer, GstPad* pad, Decoder* self);
  static gboolean should_decode(GstElement* bin, GstPad* pad, GstCaps* caps, Decoder* self);
  static int should_skip(GstElement* bin, GstPad* pad, GstCaps* caps, GstElementFactory* factory,
                         Decoder* self);
  static void on_unknown_type(GstElement* bin, GstPad* pad, GstCaps* caps, Decoder* self);
  static void on_tracks(GstElement* bin, Decoder* self);

  void add_tracks(GstElement* bin);
  void add_video(GstPad* pad, const GstCaps* caps);
  void correct_colorimetry(GstPad* pad, GstCaps* caps);
  void correct_times(GstPad* pad);
  void watch_end(GstPad* pad, bool drop);
  void count(const std::string& type);
  void left_out(const std::string& type, const char* why);

  Pipeline& pipeline_;
  TrackHandlers handlers_;
  Contents contents_;
  std::atomic<bool> has_tracks_ = false;
  std::atomic<bool> is_mp4_ = false;
  std::atomic<bool> is_matroska_ = false;
  std::atomic<bool> has_alpha_ = false;
  std::atomic<bool> has_interlaced_frames_ = false;
  std::atomic<bool> is_avi_ = false;
  std::atomic<bool> is_program_stream_ = false;
  std::atomic<bool> is_main_video_ = false;  // Whether `contents_.video` is what is decoded.
  std::atomic<bool> has_gap_ = false;
  std::atomic<bool> has_mp4_track_names_ = false;
  std::atomic<bool> has_dolby_vision_ = false;
  std::atomic<gint64> movie_duration_ = -1;  // An MP4's, which qtdemux is not told.
  std::atomic<gint64> end_ = -1;
  std::mutex mutex_;
  std::map<std::string, GstVideoColorimetry> mp4_colorimetry_;  // By stream ID.
  std::map<std::string, std::string> mp4_hdr_fields_;
  std::map<TrackKind, int> tracks_;
  std::vector<std::string> undecoded_;  // Media types.
};

// The name of the first structure, such as "video/x-raw".
std::string media_type(const GstCaps* caps);

inline bool is_hdr(const GstVideoColorimetry& colour) {
  return colour.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
         colour.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

// Unlike GstVideoInfo's, it is unknown where the caps leave it so.
GstVideoColorimetry stated_colorimetry(const GstCaps* caps);

// Links with no check of caps: an element that refuses them later says why, where a link does not.
void link_unchecked(GstPad* pad, GstElement* next);

}  // namespace command
