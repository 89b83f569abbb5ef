// What a container's header lists, by libavformat. GStreamer's demuxers pass over some tracks
// without a word, such as DTS in MPEG-TS, so they cannot tell what the output lacks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "watchdog.hpp"

namespace command {

enum class TrackKind { video, sound, subtitle, data };

// The default video track, or else the first.
struct MainVideo {
  int index = 0;  // Among the video tracks.
  bool full_range = false;
  unsigned matrix = 2;  // These three as in ITU-T H.273, where 2 is unspecified.
  unsigned transfer = 2;
  unsigned primaries = 2;
  std::uint64_t frames = 0;  // Or fields. Counted only if the file is read to its end.
};

struct Contents {
  std::map<TrackKind, int> tracks;
  MainVideo video;
  std::map<int, std::uint64_t> channel_masks;  // GStreamer's, by the ID of a sound track.
  std::string creation_time;                   // In ISO 8601; may be empty.
  bool has_place_or_camera = false;
  bool has_track_titles = false;
  bool has_default_sound = false;  // Some sound tracks are flagged as the default, and some not.
  bool has_chapters = false;
  bool has_attachments = false;           // Cover pictures too.
  bool has_little_endian_floats = false;  // As sound.
  bool is_damaged = false;                // Known only if the file is read to its end.
  std::int64_t duration = -1;             // Of the main video, in nanoseconds.
  bool duration_is_stated = false;        // Otherwise it may be an estimate.
};

// matroskamux gives those two to tracks that have none.
inline bool is_own_title(std::string_view title) {
  return !title.empty() && title != "Video" && title != "Audio";
}

// Empty if libavformat is not installed, or does not know the file. With `to_end` it reads every
// packet, and so also finds the tracks of an FLV or a program stream, which has no list of them.
Contents list_contents(const std::string& name, bool to_end, Watchdog& watchdog);

}  // namespace command
