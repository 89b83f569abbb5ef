#include "encoder.hpp"

#include <gst/video/video.h>

#include <memory>

#include "decoder.hpp"

namespace command {
namespace {

bool asks_for_odd_side(GstElement* scaler) {
  for (const char* name : {"width", "height", "short-side"}) {
    guint side = 0;
    g_object_get(scaler, name, &side, nullptr);
    if (side % 2 != 0) return true;
  }
  return false;
}

// 8-bit limited-range 4:2:0 plays everywhere. HDR needs 10 bits.
GstCaps* frame_caps(const GstVideoInfo& input, bool full_chroma) {
  GstVideoColorimetry colour = input.colorimetry;
  colour.range = GST_VIDEO_COLOR_RANGE_16_235;
  if (!GST_VIDEO_INFO_IS_YUV(&input)) {
    const bool wide = colour.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
    colour.matrix = wide ? GST_VIDEO_COLOR_MATRIX_BT2020 : GST_VIDEO_COLOR_MATRIX_BT709;
  }
  // VP9 cannot name it.
  if (colour.matrix == GST_VIDEO_COLOR_MATRIX_FCC) colour.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  g_autofree gchar* colorimetry = gst_video_colorimetry_to_string(&colour);
  const std::string format =
      std::string(full_chroma ? "Y444" : "I420") + (is_hdr(colour) ? "_10LE" : "");
  GstCaps* caps = gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, format.c_str(),
                                      "colorimetry", G_TYPE_STRING, colorimetry, nullptr);
  // Where H.264's decoders put chroma unless they are told otherwise, which x264enc may not do.
  if (!full_chroma) gst_caps_set_simple(caps, "chroma-site", G_TYPE_STRING, "mpeg2", nullptr);
  return caps;
}

void warn_of_losses(const GstVideoInfo& input, bool full_chroma, Console& console) {
  const int depth = is_hdr(input.colorimetry) ? 10 : 8;
  if (GST_VIDEO_INFO_COMP_DEPTH(&input, 0) > static_cast<guint>(depth)) {
    console.warn("its " + std::to_string(GST_VIDEO_INFO_COMP_DEPTH(&input, 0)) + " bits become " +
                 std::to_string(depth) + ".");
  }
  if (full_chroma) {
    console.warn("H.264 holds an odd size only as 4:4:4, which some players lack.");
  } else if (!GST_VIDEO_INFO_IS_GRAY(&input) && input.finfo->h_sub[1] + input.finfo->w_sub[1] < 2) {
    console.warn("its chroma is subsampled to 4:2:0.");
  }
}

// x264's options that write HDR10's metadata into the stream, where any container keeps it.
std::string hdr_options(const GstCaps* caps) {
  std::string options;
  GstVideoMasteringDisplayInfo display;
  if (gst_video_mastering_display_info_from_caps(&display, caps)) {
    const auto pair = [](const char* name, guint first, guint second) {
      return name + ("(" + std::to_string(first)) + "," + std::to_string(second) + ")";
    };
    const auto& rgb = display.display_primaries;
    options =
        ":mastering-display=" + pair("G", rgb[1].x, rgb[1].y) + pair("B", rgb[2].x, rgb[2].y) +
        pair("R", rgb[0].x, rgb[0].y) + pair("WP", display.white_point.x, display.white_point.y) +
        pair("L", display.max_display_mastering_luminance, display.min_display_mastering_luminance);
  }
  GstVideoContentLightLevel level;
  if (gst_video_content_light_level_from_caps(&level, caps)) {
    options += ":cll=" + std::to_string(level.max_content_light_level) + "," +
               std::to_string(level.max_frame_average_light_level);
  }
  return options;
}

// Constant quality, since the encoders' default bit rates take no account of the size.
GstElement* add_encoder(Pipeline& pipeline, const GstCaps* input, bool h264) {
  GstElement* encoder = pipeline.add(h264 ? "x264enc" : "vp9enc");
  const auto set = [&](const char* name, const std::string& value) {
    gst_util_set_object_arg(G_OBJECT(encoder), name, value.c_str());
  };
  if (h264) {
    set("pass", "qual");
    set("quantizer", "20");
    set("bitrate", "100000");  // In this mode, a ceiling.
    set("speed-preset", "veryfast");
    // mp4mux takes a track's length from its decoding times. With B-frames those lag, and a video
    // that ends in long frames is cut short.
    set("option-string", "bframes=0" + hdr_options(input));
  } else {
    set("end-usage", "cq");
    set("target-bitrate", "100000000");  // In this mode, a ceiling.
    set("cq-level", "28");
    set("deadline", "1000000");
    set("cpu-used", "5");
    set("lag-in-frames", "0");  // vp9enc 1.22 drops some of the frames that it holds at the end.
  }
  return encoder;
}

// The muxers take one set of caps, so later ones become the first: they can differ only in the
// rate and other labels.
void keep_first_caps(GstElement* encoder) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(encoder, "sink");
  edit_caps(pad, [first = std::shared_ptr<GstStructure>()](GstCaps* caps) mutable {
    GstStructure* now = gst_caps_get_structure(caps, 0);
    if (!first) first.reset(gst_structure_copy(now), gst_structure_free);
    for (const char* side : {"width", "height"}) {
      const GValue* value = gst_structure_get_value(now, side);
      if (gst_value_compare(value, gst_structure_get_value(first.get(), side)) != GST_VALUE_EQUAL) {
        return;  // keep-size=false
      }
    }
    gst_caps_remove_structure(caps, 0);
    gst_caps_append_structure(caps, gst_structure_copy(first.get()));
  });
}

// vp9enc writes the matrix into the stream only for these whole colorimetries, and decoders take a
// stream with none for BT.601, whatever the container says. The muxer still gets the true one.
void name_the_matrix(GstElement* vp9enc, const GstCaps* frames) {
  const auto relabel = [&](const char* pad_name, const std::string& colorimetry) {
    g_autoptr(GstPad) pad = gst_element_get_static_pad(vp9enc, pad_name);
    edit_caps(pad, [colorimetry](GstCaps* caps) {
      gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, colorimetry.c_str(), nullptr);
    });
  };
  for (const char* name : {GST_VIDEO_COLORIMETRY_BT601, GST_VIDEO_COLORIMETRY_BT709,
                           GST_VIDEO_COLORIMETRY_BT2020, GST_VIDEO_COLORIMETRY_SMPTE240M}) {
    GstVideoColorimetry named{};
    gst_video_colorimetry_from_string(&named, name);
    if (named.matrix == stated_colorimetry(frames).matrix) relabel("sink", name);
  }
  relabel("src", gst_structure_get_string(gst_caps_get_structure(frames, 0), "colorimetry"));
}

// x264enc would only say that it cannot start.
void refuse_odd_sides(Pipeline& pipeline, GstElement* filter) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(filter, "src");
  edit_caps(pad, [&pipeline](GstCaps* caps) {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps) || (info.width | info.height) % 2 == 0) return;
    pipeline.fail("H.264 in 4:2:0 needs even sides, and this would be " +
                  std::to_string(info.width) + "x" + std::to_string(info.height) +
                  ". Make size-multiple even, or name the odd width or height to get 4:4:4.");
  });
}

}  // namespace

GstCaps* choose_dynamic_range(Pipeline& pipeline, const GstCaps* input, const Task& task) {
  Console& console = pipeline.console();
  GstCaps* caps = gst_caps_copy(input);
  const GstVideoColorimetry first = stated_colorimetry(input);
  if (task.sdr) {
    if (!is_hdr(first)) return caps;
    GstStructure* fields = gst_caps_get_structure(caps, 0);
    gst_structure_remove_fields(fields, "mastering-display-info", "content-light-level", nullptr);
    const bool rgb = first.matrix == GST_VIDEO_COLOR_MATRIX_RGB;
    gst_structure_set(fields, "colorimetry", G_TYPE_STRING, rgb ? "1:1:5:1" : "bt709", nullptr);
    return caps;
  }
  if (is_hdr(first) &&
      (find_setting(task.settings, "tone-map") || find_setting(task.settings, "hdr-peak"))) {
    console.warn("the video stays HDR. tone-map and hdr-peak are for --sdr.");
  }
  g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline.scaler(), "sink");
  edit_caps(pad, [&console, first](GstCaps* later) {
    const GstVideoColorimetry now = stated_colorimetry(later);
    if (now.transfer == first.transfer || (!is_hdr(now) && !is_hdr(first))) return;
    console.warn(std::string("its dynamic range changes in mid-stream, and all of it becomes ") +
                 (is_hdr(first) ? "HDR" : "SDR") + " like its start.");
  });
  return caps;
}

std::vector<GstElement*> add_video_encoder(Pipeline& pipeline, const GstCaps* input,
                                           FileType type) {
  const bool h264 = type != FileType::webm;
  GstVideoInfo info;
  gst_video_info_from_caps(&info, input);
  const bool full_chroma = h264 && asks_for_odd_side(pipeline.scaler());
  warn_of_losses(info, full_chroma, pipeline.console());
  if (!gst_structure_has_field(gst_caps_get_structure(input, 0), "mastering-display-info")) {
    if (info.colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
      pipeline.console().warn("no HDR mastering metadata could be read, so the output has none.");
    }
  } else if (!is_matroska(type)) {
    pipeline.console().warn(
        "its HDR mastering metadata is kept only in the H.264 stream, "
        "and some players look in the container.");
  }

  GstElement* filter = pipeline.add("capsfilter");
  g_autoptr(GstCaps) caps = frame_caps(info, full_chroma);
  g_object_set(filter, "caps", caps, nullptr);
  GstElement* encoder = add_encoder(pipeline, input, h264);
  keep_first_caps(encoder);
  if (!h264) name_the_matrix(encoder, caps);
  if (h264 && !full_chroma) refuse_odd_sides(pipeline, filter);
  return {filter, pipeline.add("queue"), encoder};
}

// matroskamux 1.22 writes a fifth of each value. Writing them again is right on any version.
void correct_mastering_luminance(GstElement* muxer, const GstCaps* input) {
  GstVideoMasteringDisplayInfo display;
  if (!gst_video_mastering_display_info_from_caps(&display, input)) return;
  g_autoptr(GstPad) pad = gst_element_get_static_pad(muxer, "src");
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [display](GstPadProbeInfo* info) {
    // The elements LuminanceMax and LuminanceMin: an ID, a size of 8, and a double, in cd/m².
    constexpr std::size_t head = 3;
    constexpr std::size_t element = head + sizeof(double);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_HEADER)) return GST_PAD_PROBE_OK;
    std::string bytes(gst_buffer_get_size(buffer), '\0');
    gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
    for (std::size_t at = 0; at + 2 * element <= bytes.size(); ++at) {
      if (bytes.compare(at, head, "\x55\xd9\x88") != 0 ||
          bytes.compare(at + element, head, "\x55\xda\x88") != 0) {
        continue;
      }
      auto* values = reinterpret_cast<guint8*>(&bytes[at + head]);
      GST_WRITE_DOUBLE_BE(values, display.max_display_mastering_luminance / 1e4);
      GST_WRITE_DOUBLE_BE(values + element, display.min_display_mastering_luminance / 1e4);
      info->data = buffer = gst_buffer_make_writable(buffer);
      gst_buffer_fill(buffer, 0, bytes.data(), bytes.size());
      return GST_PAD_PROBE_REMOVE;
    }
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace command
