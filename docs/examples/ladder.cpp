// Encodes a video at three heights, from one decoder and one zeladder.
#include <gst/gst.h>

#include <string>
#include <string_view>

namespace {

constexpr const char* usage =
    "Usage: ladder FILE PREFIX\n"
    "Writes the video as PREFIX-720.mp4, PREFIX-480.mp4 and PREFIX-360.mp4.\n";

void add_rung(GstBin* pipeline, int height, const std::string& path, GError** error) {
  GstElement* branch = gst_parse_bin_from_description(
      "queue ! video/x-raw,format=I420 ! x264enc speed-preset=veryfast ! mp4mux ! "
      "filesink name=file",
      TRUE, error);
  if (branch == nullptr) return;
  gst_bin_add(pipeline, branch);
  if (*error != nullptr) return;
  // Set as a property, so that no file name can change the pipeline.
  g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(branch), "file");
  g_object_set(file, "location", path.c_str(), nullptr);

  g_autoptr(GstElement) ladder = gst_bin_get_by_name(pipeline, "ladder");
  g_autoptr(GstPad) rung = gst_element_request_pad_simple(ladder, "src_%u");
  g_object_set(rung, "height", height, nullptr);
  gst_util_set_object_arg(G_OBJECT(rung), "method", "catrom");
  g_autoptr(GstPad) entry = gst_element_get_static_pad(branch, "sink");
  gst_pad_link(rung, entry);
}

void play(GstElement* pipeline, GError** error) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
      bus, GST_CLOCK_TIME_NONE, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR) gst_message_parse_error(end, error, nullptr);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--help" || first == "--version") {
    g_print("%s", first == "--help" ? usage : "zescale " ZESCALE_VERSION "\n");
    return 0;
  }
  if (argc != 3 || first.starts_with("--")) {
    g_printerr("%s", usage);
    return 2;
  }

  gst_init(nullptr, nullptr);
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "filesrc name=source ! decodebin ! zeladder name=ladder video-direction=auto", &error);
  for (const int height : {720, 480, 360}) {
    const std::string path = std::string(argv[2]) + "-" + std::to_string(height) + ".mp4";
    if (error == nullptr) add_rung(GST_BIN(pipeline), height, path, &error);
  }
  if (error == nullptr) {
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
    g_object_set(source, "location", argv[1], nullptr);
    play(pipeline, &error);
  }
  if (error != nullptr) g_printerr("%s: %s\n", argv[1], error->message);
  return error != nullptr ? 1 : 0;
}
