// Changes the output size of a live pipeline while it plays.
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <string_view>

namespace {

constexpr const char* usage =
    "Usage: live-resize\n"
    "Resizes a live test picture three times, and prints each size as it arrives.\n";

// Frames that had already passed the element come first, at the old size.
void wait_for_width(GstElement* pipeline, int width, GError** error) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "frames");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  GstVideoInfo info{};
  while (info.width != width) {
    g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    if (failure != nullptr) return gst_message_parse_error(failure, error, nullptr);
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10);
    if (sample != nullptr) gst_video_info_from_caps(&info, gst_sample_get_caps(sample));
  }
  g_print("%dx%d\n", info.width, info.height);
}

void play(GstElement* pipeline, GError** error) {
  g_autoptr(GstElement) scaler = gst_bin_get_by_name(GST_BIN(pipeline), "scaler");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (const int width : {640, 320, 960}) {
    g_object_set(scaler, "width", width, nullptr);  // From any thread, with no pause.
    if (*error == nullptr) wait_for_width(pipeline, width, error);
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
  if (argc > 1) {
    g_printerr("%s", usage);
    return 2;
  }

  gst_init(nullptr, nullptr);
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "videotestsrc is-live=true ! video/x-raw,format=NV12,width=1280,height=720 ! "
      "zescale name=scaler ! appsink name=frames max-buffers=2",
      &error);
  if (error == nullptr) play(pipeline, &error);
  if (error != nullptr) g_printerr("%s\n", error->message);
  return error != nullptr ? 1 : 0;
}
