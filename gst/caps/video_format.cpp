#include "gst/caps/video_format.hpp"

#include <algorithm>
#include <string_view>

#include "core/word_format.hpp"
#include "gst/base/errors.hpp"
#include "gst/memory/cuda_memory.hpp"
#include "gst/memory/dma_buf_caps.hpp"
#include "gst/memory/native_kin.hpp"

namespace zescale::gst {
namespace {

constexpr int tallest_sd = 576;

Matrix to_matrix(GstVideoColorMatrix matrix) {
  switch (matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT601:
      return Matrix::bt601;
    case GST_VIDEO_COLOR_MATRIX_BT2020:
      return Matrix::bt2020;
    case GST_VIDEO_COLOR_MATRIX_FCC:
      return Matrix::fcc;
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
      return Matrix::smpte240m;
    default:
      return Matrix::bt709;
  }
}

Transfer to_transfer(GstVideoTransferFunction function) {
  constexpr auto table = std::to_array<std::pair<GstVideoTransferFunction, Transfer>>({
      {GST_VIDEO_TRANSFER_GAMMA18, Transfer::gamma18},
      {GST_VIDEO_TRANSFER_GAMMA20, Transfer::gamma20},
      {GST_VIDEO_TRANSFER_GAMMA22, Transfer::gamma22},
      {GST_VIDEO_TRANSFER_GAMMA28, Transfer::gamma28},
      {GST_VIDEO_TRANSFER_ADOBERGB, Transfer::adobe_rgb},
      {GST_VIDEO_TRANSFER_SRGB, Transfer::srgb},
      {GST_VIDEO_TRANSFER_BT601, Transfer::bt709},
      {GST_VIDEO_TRANSFER_BT709, Transfer::bt709},
      {GST_VIDEO_TRANSFER_BT2020_10, Transfer::bt709},
      {GST_VIDEO_TRANSFER_BT2020_12, Transfer::bt2020_12},
      {GST_VIDEO_TRANSFER_SMPTE240M, Transfer::smpte240m},
      {GST_VIDEO_TRANSFER_LOG100, Transfer::log100},
      {GST_VIDEO_TRANSFER_LOG316, Transfer::log316},
      {GST_VIDEO_TRANSFER_SMPTE2084, Transfer::pq},
      {GST_VIDEO_TRANSFER_ARIB_STD_B67, Transfer::hlg},
  });
  for (const auto& [theirs, ours] : table) {
    if (theirs == function) return ours;
  }
  return Transfer::linear;  // As GStreamer decodes an unknown function.
}

// What has no bearing on the samples is left at its default, so that equal frames compare equal.
Colorimetry to_colorimetry(const GstVideoInfo& info, const Format& format) {
  Colorimetry colour;
  if (format.family != Family::rgb) colour.matrix = to_matrix(info.colorimetry.matrix);
  if (info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) colour.range = Range::limited;
  colour.transfer = to_transfer(info.colorimetry.transfer);
  colour.cosited_x =
      format.shift_x() > 0 && (info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
  colour.cosited_y =
      format.shift_y() > 0 && (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  return colour;
}

HdrMetadata hdr_metadata(const GstCaps* caps) {
  HdrMetadata metadata;
  if (GstVideoContentLightLevel level;
      gst_video_content_light_level_from_caps(&level, caps) != FALSE) {
    metadata.max_content_light = level.max_content_light_level;
  }
  if (GstVideoMasteringDisplayInfo display;
      gst_video_mastering_display_info_from_caps(&display, caps) != FALSE) {
    metadata.mastering_peak = display.max_display_mastering_luminance / mastering_steps;
  }
  return metadata;
}

// Where YUV has no matrix, or that of RGB, GStreamer puts its default for the whole colorimetry.
// The transfer function and primaries still say what the pixels are.
ColourTags recover_colour(const GstStructure* fields, GstVideoInfo& info) {
  GstVideoColorimetry stated{};
  const char* text = gst_structure_get_string(fields, "colorimetry");
  if (!GST_VIDEO_INFO_IS_YUV(&info) || text == nullptr ||
      gst_video_colorimetry_from_string(&stated, text) == FALSE) {
    return colour_tags(info.colorimetry, *info.finfo);
  }
  const ColourTags tags = colour_tags(stated, *info.finfo);
  if (stated.matrix == GST_VIDEO_COLOR_MATRIX_RGB) return tags;
  if (stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN &&
      (tags.primaries == Primaries::bt2020 || (tags.transfer && is_hdr(*tags.transfer)))) {
    info.colorimetry = stated;
    info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  }
  return colour_tags(info.colorimetry, *info.finfo);
}

}  // namespace

Scan VideoFormat::scan(const GstBuffer* buffer) const {
  switch (info.interlace_mode) {
    case GST_VIDEO_INTERLACE_MODE_PROGRESSIVE:
      return Scan::progressive;
    case GST_VIDEO_INTERLACE_MODE_ALTERNATE:
      return Scan::alternate;
    case GST_VIDEO_INTERLACE_MODE_MIXED:
      return buffer != nullptr && GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
                 ? Scan::interleaved
                 : Scan::progressive;
    default:
      return Scan::interleaved;
  }
}

ColourTags colour_tags(const GstVideoColorimetry& colour, const GstVideoFormatInfo& format) {
  ColourTags tags{GST_VIDEO_FORMAT_INFO_IS_RGB(&format) ? Family::rgb : Family::yuv};
  if (colour.transfer != GST_VIDEO_TRANSFER_UNKNOWN) tags.transfer = to_transfer(colour.transfer);
  if (colour.primaries >= GST_VIDEO_COLOR_PRIMARIES_BT709 &&
      colour.primaries <= GST_VIDEO_COLOR_PRIMARIES_EBU3213) {
    tags.primaries = static_cast<Primaries>(colour.primaries - GST_VIDEO_COLOR_PRIMARIES_BT709);
  }
  return tags;
}

Format unpacked_format(const GstVideoFormatInfo& format) {
  if (format.unpack_func == nullptr || format.pack_func == nullptr || format.pack_lines != 1) {
    throw NegotiationError(std::string("GStreamer cannot unpack the format ") + format.name);
  }
  Family family = Family::yuv;
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(&format)) family = Family::rgb;
  if (GST_VIDEO_FORMAT_INFO_IS_GRAY(&format)) family = Family::gray;
  const auto depth = static_cast<int>(std::clamp(format.depth[0], 8U, 16U));
  const bool subsampled = family == Family::yuv;
  return planar_format(family, depth, subsampled ? static_cast<int>(format.w_sub[1]) : 0,
                       subsampled ? static_cast<int>(format.h_sub[1]) : 0,
                       GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&format));
}

const WordFormat* VideoFormat::packing() const {
  const bool as_stored = non_native && spec.format.depth == WordFormat::depth;
  return as_stored ? find_word_format(info.finfo->name) : nullptr;
}

Field field_of(const GstBuffer* buffer) {
  return GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(buffer) ? Field::bottom : Field::top;
}

bool is_mappable(const GstCapsFeatures* features) {
  if (features == nullptr) return true;
  if (gst_caps_features_is_any(features) != FALSE) return false;
  for (guint i = 0; i < gst_caps_features_get_size(features); ++i) {
    const std::string_view feature = gst_caps_features_get_nth(features, i);
    if (feature != GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY &&
        feature != GST_CAPS_FEATURE_FORMAT_INTERLACED &&
        feature != GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION) {
      return false;
    }
  }
  return true;
}

void complete_colour(GstVideoInfo& info) {
  GstVideoInfo usual;
  gst_video_info_set_format(&usual, GST_VIDEO_INFO_FORMAT(&info), info.width, info.height);
  GstVideoColorimetry& colour = info.colorimetry;
  if (colour.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) colour.range = usual.colorimetry.range;
  if (colour.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN ||
      colour.matrix == GST_VIDEO_COLOR_MATRIX_RGB) {
    colour.matrix = usual.colorimetry.matrix;
  }
  if (GST_VIDEO_INFO_IS_YUV(&info) && info.chroma_site == GST_VIDEO_CHROMA_SITE_UNKNOWN) {
    info.chroma_site =
        info.height > tallest_sd ? GST_VIDEO_CHROMA_SITE_MPEG2 : GST_VIDEO_CHROMA_SITE_JPEG;
  }
}

VideoFormat parse_video_caps(const GstCaps* caps, const char* what) {
  // Caps that name no format stand for many.
  if (const Owned<GstCaps> plain = as_plain_memory(caps);
      plain && gst_caps_is_fixed(plain.get()) != FALSE) {
    VideoFormat video = parse_video_caps(plain.get(), what);
    video.dma_buf = true;
    video.tiling = tiling_of(caps);
    return video;
  }
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  Size size;
  if (gst_structure_get_int(fields, "width", &size.width) != FALSE &&
      gst_structure_get_int(fields, "height", &size.height) != FALSE) {
    check_size(size.width, size.height, what);
  }
  if (g_strcmp0(gst_structure_get_string(fields, "interlace-mode"), "alternate") == 0 &&
      gst_caps_features_contains(gst_caps_get_features(caps, 0),
                                 GST_CAPS_FEATURE_FORMAT_INTERLACED) == FALSE) {
    throw NegotiationError(
        std::string("The ") + what +
        " caps have interlace-mode=alternate, but lack the feature format:Interlaced");
  }
  VideoFormat video;
  if (gst_video_info_from_caps(&video.info, caps) == FALSE || video.info.par_n <= 0 ||
      video.info.par_d <= 0) {
    require_readable_modifier(caps, true);
    throw NegotiationError(std::string("The ") + what + " caps do not describe raw video: " +
                           take_string(gst_caps_to_string(caps)));
  }
  video.cuda = is_cuda_caps(caps);
  video.mappable = video.cuda || is_mappable(gst_caps_get_features(caps, 0));
  if (!video.mappable) return video;

  // GStreamer 1.22 forgets the chroma site of caps that have no colorimetry.
  if (const char* site = gst_structure_get_string(fields, "chroma-site")) {
    video.info.chroma_site = gst_video_chroma_site_from_string(site);
  }
  video.tags = recover_colour(fields, video.info);
  complete_colour(video.info);
  video.tags.metadata = hdr_metadata(caps);
  const Format* native = find_format(GST_VIDEO_INFO_NAME(&video.info));
  video.non_native = native == nullptr;
  if (video.non_native) native = native_kin(*video.info.finfo);
  video.spec.format = native != nullptr ? *native : unpacked_format(*video.info.finfo);
  video.spec.size = {size.width, video.buffer_rows(size.height)};
  video.spec.colour = to_colorimetry(video.info, video.spec.format);
  return video;
}

}  // namespace zescale::gst
