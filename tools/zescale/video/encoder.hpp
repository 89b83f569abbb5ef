// What follows the scaler in a transcode: the frames' format, and the video encoder.
#pragma once

#include <vector>

#include "pipeline.hpp"

namespace command {

// The frames to encode: the input's, or with --sdr those of BT.709 in the place of HDR. It warns of
// settings that have no effect, and of later frames that are converted to these.
GstCaps* choose_dynamic_range(Pipeline& pipeline, const GstCaps* input, const Task& task);

// Adds unlinked elements that encode H.264 or VP9, and warns of what they cannot keep of `input`.
std::vector<GstElement*> add_video_encoder(Pipeline& pipeline, const GstCaps* input, FileType type);

// Makes a Matroska or WebM muxer's header state the mastering luminance of `input`.
void correct_mastering_luminance(GstElement* muxer, const GstCaps* input);

}  // namespace command
