// Letterboxes a picture or a video for a detector, and maps the detector's box back to the source.
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <optional>
#include <string_view>

namespace {

constexpr const char* usage =
    "Usage: letterbox FILE\n"
    "Prints, for each frame, the box around its white pixels in the source's coordinates.\n";

struct Box {
  double left, top, right, bottom;
};

// Stands where a model would: it sees the 640x640 RGB frame, and finds what is nearly white.
std::optional<Box> detect(GstSample* sample) {
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    return std::nullopt;
  }
  Box box{1e9, 1e9, 0, 0};
  for (int y = 0; y < info.height; ++y) {
    const guint8* pixel = static_cast<guint8*>(frame.data[0]) + y * frame.info.stride[0];
    for (int x = 0; x < info.width; ++x, pixel += 3) {
      if (std::min({pixel[0], pixel[1], pixel[2]}) < 200) continue;
      box = {std::min<double>(box.left, x), std::min<double>(box.top, y),
             std::max(box.right, x + 1.0), std::max(box.bottom, y + 1.0)};
    }
  }
  gst_video_frame_unmap(&frame);
  return box.right > 0 ? std::optional(box) : std::nullopt;
}

Box to_source(const Box& box, GstBuffer* buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, "ZeScaleMeta");
  if (meta == nullptr) return box;  // The frame was passed through.
  const auto field = [fields = gst_custom_meta_get_structure(meta)](const char* name) {
    return g_value_get_double(gst_structure_get_value(fields, name));
  };
  const auto source_x = [&](double x, double y) {
    return field("xx") * x + field("xy") * y + field("x0");
  };
  const auto source_y = [&](double x, double y) {
    return field("yx") * x + field("yy") * y + field("y0");
  };
  // A turn or a flip exchanges the corners.
  const auto [left, right] =
      std::minmax({source_x(box.left, box.top), source_x(box.right, box.bottom)});
  const auto [top, bottom] =
      std::minmax({source_y(box.left, box.top), source_y(box.right, box.bottom)});
  return {left, top, right, bottom};
}

void print_boxes(GstElement* pipeline, GError** error) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "frames");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (bool ended = false; !ended && *error == nullptr;) {
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10);
    if (sample == nullptr) {
      ended = gst_app_sink_is_eos(GST_APP_SINK(sink));
    } else if (const std::optional<Box> found = detect(sample)) {
      const Box box = to_source(*found, gst_sample_get_buffer(sample));
      g_print("%.1f %.1f %.1f %.1f\n", box.left, box.top, box.right, box.bottom);
    } else {
      g_print("nothing\n");
    }
    g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (failure != nullptr) gst_message_parse_error(failure, error, nullptr);
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view argument = argc == 2 ? argv[1] : "";
  if (argument == "--help" || argument == "--version") {
    g_print("%s", argument == "--help" ? usage : "zescale " ZESCALE_VERSION "\n");
    return 0;
  }
  if (argument.empty() || argument.starts_with("--")) {
    g_printerr("%s", usage);
    return 2;
  }

  gst_init(nullptr, nullptr);
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "filesrc name=file ! decodebin ! "
      "zescale width=640 height=640 border-color=0xff727272 video-direction=auto ! "
      "appsink name=frames caps=video/x-raw,format=RGB sync=false max-buffers=2",
      &error);
  if (error == nullptr) {
    // Set as a property, so that no file name can change the pipeline.
    g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(pipeline), "file");
    g_object_set(file, "location", argv[1], nullptr);
    print_boxes(pipeline, &error);
  }
  if (error != nullptr) g_printerr("%s: %s\n", argv[1], error->message);
  return error != nullptr ? 1 : 0;
}
