// Corrects what GStreamer's muxers write of the whole file.
#pragma once

#include <atomic>

#include "pipeline.hpp"

namespace command {

// `time` is in ISO 8601. Otherwise the muxers write the present.
void set_creation_time(GstElement* muxer, FileType type, const std::string& time);

// matroskamux states the length of the longest track, which is too short if that starts late.
// `end` is read when the muxer finishes.
void correct_matroska_duration(GstElement* muxer, const std::atomic<GstClockTime>& end);

}  // namespace command
