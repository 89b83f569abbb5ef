// The output's format, colorimetry and chroma site: the input's, as far as downstream allows.
#pragma once

#include <gst/video/video.h>

#include <functional>

#include "gst/base/settings.hpp"
#include "gst/caps/video_format.hpp"

namespace zescale::gst {

struct FormatChoice {
  const GstVideoFormatInfo* info = nullptr;  // Null if none is offered that can be written.
  int loss = 0;                              // 0 for the input's own format.
};

using FormatLoss = std::function<int(const GstVideoFormatInfo& from, const GstVideoFormatInfo& to)>;
FormatChoice choose_format(const GstVideoFormatInfo& input, const GstStructure* offered,
                           const FormatLoss& weigh);

inline unsigned family_of(const GstVideoFormatInfo& format) {
  return format.flags &
         (GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB | GST_VIDEO_FORMAT_FLAG_GRAY);
}

// From the least harm to the most.
enum class RangeChange { none, within_hdr, between_hdr_and_sdr };

// The least that the colorimetries of a structure of downstream's caps force on the input.
RangeChange least_range_change(const GstVideoInfo& input, const GstStructure* offered);

// For a structure of downstream's caps. SDR that has to become HDR gets 10 bits, if it may.
// What has to be converted to a colorimetry of RGB, such as sRGB, becomes RGB, if it may.
FormatChoice choose_format(const VideoFormat& input, const GstStructure* offered,
                           const ColourOptions& options);

// Fixes the colorimetry, HDR fields and chroma site in `output`, a structure of downstream's caps.
void choose_colour(const VideoFormat& input_format, const GstStructure* input_fields,
                   const Settings& settings, const GstVideoFormatInfo& format, Size size,
                   GstStructure* output);

// Whether a field is absent or allows `value`.
bool accepts(const GstStructure* offered, const char* field, const GValue* value);

}  // namespace zescale::gst
