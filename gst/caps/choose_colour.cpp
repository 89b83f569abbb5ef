#include "gst/caps/choose_colour.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "gst/base/orientation.hpp"
#include "gst/caps/hdr_fields.hpp"

namespace zescale::gst {
namespace {

// The strings that a field offers; none if it is absent.
std::vector<std::string> choices(const GstStructure* offered, const char* field) {
  std::vector<std::string> strings;
  const auto add = [&](const GValue* value) {
    if (G_VALUE_HOLDS_STRING(value) && g_value_get_string(value) != nullptr) {
      strings.emplace_back(g_value_get_string(value));
    }
  };
  const GValue* value = gst_structure_get_value(offered, field);
  if (value == nullptr) return strings;
  const guint count = GST_VALUE_HOLDS_LIST(value) ? gst_value_list_get_size(value) : 0;
  for (guint i = 0; i < count; ++i) add(gst_value_list_get_value(value, i));
  add(value);
  return strings;
}

// Formats that have become native since 0.1.0 are not, so that its pipelines keep their caps.
bool is_favoured(const GstVideoFormatInfo& format) {
  const Format* native = find_format(format.name);
  return native != nullptr && native <= find_format("Y444_10LE");
}

// Each kind of harm outweighs all the lesser ones together.
int loss(const GstVideoFormatInfo& from, const GstVideoFormatInfo& to) {
  if (from.format == to.format) return 0;
  const bool had_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&from);
  const bool has_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&to);
  const bool gray = GST_VIDEO_FORMAT_INFO_IS_GRAY(&from);
  const std::array harms{
      !gray && GST_VIDEO_FORMAT_INFO_IS_GRAY(&to),
      GST_VIDEO_FORMAT_INFO_HAS_PALETTE(&to),
      !gray && to.w_sub[1] > from.w_sub[1],
      !gray && to.h_sub[1] > from.h_sub[1],
      had_alpha && !has_alpha,
      to.depth[0] < std::min(from.depth[0], 8U),
      to.depth[0] < from.depth[0],
      family_of(from) != family_of(to),
      !is_favoured(to),
      to.depth[0] != from.depth[0],
      to.w_sub[1] != from.w_sub[1],
      to.h_sub[1] != from.h_sub[1],
      had_alpha != has_alpha,
      true,
  };
  int total = 0;
  for (const bool harm : harms) total = total * 2 + (harm ? 1 : 0);
  return total;
}

// In 8 bits of PQ, all of SDR would have half as many steps as it had.
int loss_into_hdr(const GstVideoFormatInfo& from, const GstVideoFormatInfo& to) {
  constexpr guint least_depth = 10;
  if (from.depth[0] >= least_depth) return loss(from, to);
  GstVideoFormatInfo deep = from;
  deep.format = GST_VIDEO_FORMAT_UNKNOWN;
  deep.depth[0] = least_depth;
  return loss(deep, to);
}

bool is_hdr(GstVideoTransferFunction transfer) {
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

// `usual` has GStreamer's defaults for the output.
GstVideoColorimetry preferred_colorimetry(const GstVideoInfo& input, const GstVideoInfo& usual) {
  const GstVideoColorimetry& given = input.colorimetry;
  if (family_of(*input.finfo) == family_of(*usual.finfo)) return given;
  GstVideoColorimetry colour = usual.colorimetry;
  if (GST_VIDEO_INFO_IS_YUV(&usual)) {
    if (!is_hdr(given.transfer) && given.primaries != GST_VIDEO_COLOR_PRIMARIES_BT2020) {
      return colour;
    }
    colour.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  }
  colour.transfer = given.transfer;
  colour.primaries = given.primaries;
  return colour;
}

// What HDR becomes: sRGB, or else BT.709.
GstVideoColorimetry sdr_colorimetry(const GstVideoInfo& usual) {
  if (GST_VIDEO_INFO_IS_RGB(&usual)) return usual.colorimetry;
  return {usual.colorimetry.range, GST_VIDEO_COLOR_MATRIX_BT709, GST_VIDEO_TRANSFER_BT709,
          GST_VIDEO_COLOR_PRIMARIES_BT709};
}

GstVideoColorimetry parse_colorimetry(const std::string& text) {
  GstVideoColorimetry colour{};
  gst_video_colorimetry_from_string(&colour, text.c_str());
  return colour;
}

// The offered colorimetry that is most like `wanted`, above all in its dynamic range.
std::string nearest_colorimetry(const GstVideoColorimetry& wanted,
                                const std::vector<std::string>& offered) {
  return std::ranges::min(offered, {}, [&](const std::string& text) {
    const GstVideoColorimetry colour = parse_colorimetry(text);
    return std::array{is_hdr(colour.transfer) != is_hdr(wanted.transfer),
                      colour.transfer != wanted.transfer, colour.primaries != wanted.primaries,
                      colour.matrix != wanted.matrix, colour.range != wanted.range};
  });
}

// Without a conversion the label is only passed on, and the format stays, as in 0.1.0.
bool converts_to_rgb_colorimetry(const VideoFormat& input, const GstStructure* offered,
                                 const ColourOptions& options) {
  const auto listed = choices(offered, "colorimetry");
  const auto is_for_rgb = [](const std::string& text) {
    return parse_colorimetry(text).matrix == GST_VIDEO_COLOR_MATRIX_RGB;
  };
  if (listed.empty() || !std::ranges::all_of(listed, is_for_rgb)) return false;
  const ColourTags nearest =
      colour_tags(parse_colorimetry(nearest_colorimetry(input.info.colorimetry, listed)),
                  *gst_video_format_get_info(GST_VIDEO_FORMAT_RGB));
  return choose_colour_change(input.tags, nearest, options).has_value();
}

GstVideoChromaSite preferred_site(const GstVideoInfo& input, const GstVideoInfo& usual,
                                  bool transposed) {
  if (!GST_VIDEO_INFO_IS_YUV(&input)) return usual.chroma_site;
  // Where only one axis is subsampled, it is that one again after the rotation.
  if (transposed && input.finfo->w_sub[1] == input.finfo->h_sub[1]) {
    if (input.chroma_site == GST_VIDEO_CHROMA_SITE_H_COSITED)
      return GST_VIDEO_CHROMA_SITE_V_COSITED;
    if (input.chroma_site == GST_VIDEO_CHROMA_SITE_V_COSITED)
      return GST_VIDEO_CHROMA_SITE_H_COSITED;
  }
  return input.chroma_site;
}

void set_string(GstStructure* fields, const char* name, const std::string& value) {
  if (!value.empty()) gst_structure_set(fields, name, G_TYPE_STRING, value.c_str(), nullptr);
}

}  // namespace

bool accepts(const GstStructure* offered, const char* field, const GValue* value) {
  const GValue* allowed = gst_structure_get_value(offered, field);
  return allowed == nullptr || gst_value_intersect(nullptr, allowed, value) != FALSE;
}

FormatChoice choose_format(const VideoFormat& input, const GstStructure* offered,
                           const ColourOptions& options) {
  const GstVideoInfo& info = input.info;
  const bool into_hdr = options.gamma_mode != GammaMode::none &&
                        !is_hdr(info.colorimetry.transfer) &&
                        least_range_change(info, offered) == RangeChange::between_hdr_and_sdr;
  const bool into_rgb = converts_to_rgb_colorimetry(input, offered, options);
  if (!into_hdr && !into_rgb) return choose_format(*info.finfo, offered, loss);
  const auto weigh = [&](const GstVideoFormatInfo& from, const GstVideoFormatInfo& to) {
    constexpr int above_any_loss = 1 << 20;
    const bool mislabelled = into_rgb && !GST_VIDEO_FORMAT_INFO_IS_RGB(&to);
    return (into_hdr ? loss_into_hdr : loss)(from, to) + (mislabelled ? above_any_loss : 0);
  };
  const Owned<GstStructure> any(
      gst_structure_from_string("video/x-raw,format=" GST_VIDEO_FORMATS_ALL, nullptr));
  const bool lists_formats = gst_structure_has_field(offered, "format") != FALSE;
  return choose_format(*info.finfo, lists_formats ? offered : any.get(), weigh);
}

FormatChoice choose_format(const GstVideoFormatInfo& input, const GstStructure* offered,
                           const FormatLoss& weigh) {
  if (gst_structure_has_field(offered, "format") == FALSE) return {&input, 0};
  FormatChoice best;
  for (const std::string& name : choices(offered, "format")) {
    const GstVideoFormatInfo* format =
        gst_video_format_get_info(gst_video_format_from_string(name.c_str()));
    if (format == nullptr || format->pack_func == nullptr) continue;
    const int cost = weigh(input, *format);
    if (best.info == nullptr || cost < best.loss) best = {format, cost};
  }
  return best;
}

RangeChange least_range_change(const GstVideoInfo& input, const GstStructure* offered) {
  const auto listed = choices(offered, "colorimetry");
  if (listed.empty()) return RangeChange::none;
  const GstVideoTransferFunction from = input.colorimetry.transfer;
  const GstVideoTransferFunction to =
      parse_colorimetry(nearest_colorimetry(input.colorimetry, listed)).transfer;
  if (is_hdr(from) != is_hdr(to)) return RangeChange::between_hdr_and_sdr;
  return is_hdr(from) && from != to ? RangeChange::within_hdr : RangeChange::none;
}

void choose_colour(const VideoFormat& input_format, const GstStructure* input_fields,
                   const Settings& settings, const GstVideoFormatInfo& format, Size size,
                   GstStructure* output) {
  const GstVideoInfo& input = input_format.info;
  const bool transposed = to_orientation(settings.direction).transpose;
  GstVideoInfo usual;
  gst_video_info_set_format(&usual, format.format, size.width, size.height);
  complete_colour(usual);
  const bool yuv = GST_VIDEO_INFO_IS_YUV(&usual);

  const auto listed = choices(output, "colorimetry");
  const bool to_sdr =
      is_hdr(input.colorimetry.transfer) &&
      (listed.empty() ? narrows_to_sdr(settings.gamma_mode, static_cast<int>(input.finfo->depth[0]),
                                       static_cast<int>(format.depth[0]))
                      : least_range_change(input, output) == RangeChange::between_hdr_and_sdr);
  GstVideoColorimetry colour =
      to_sdr ? sdr_colorimetry(usual) : preferred_colorimetry(input, usual);
  if (!listed.empty()) {
    const std::string nearest = nearest_colorimetry(colour, listed);
    set_string(output, "colorimetry", nearest);
    colour = parse_colorimetry(nearest);
  } else {
    // Nobody has asked for other primaries, so if they are not converted the caps must say so.
    if (to_sdr && settings.primaries_mode == PrimariesMode::none)
      colour.primaries = input.colorimetry.primaries;
    if (yuv || gst_structure_has_field(input_fields, "colorimetry") != FALSE) {
      set_string(output, "colorimetry", take_string(gst_video_colorimetry_to_string(&colour)));
    }
  }
  choose_hdr_fields(input_format.tags, input_fields, colour_tags(colour, format),
                    settings.colour_options(), output);

  if (!yuv) return;
  const std::string site =
      take_string(gst_video_chroma_site_to_string(preferred_site(input, usual, transposed)));
  const auto offered = choices(output, "chroma-site");
  if (offered.empty() || std::ranges::find(offered, site) != offered.end()) {
    set_string(output, "chroma-site", site);
  }
}

}  // namespace zescale::gst
