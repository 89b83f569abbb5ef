// Registers the zescale plugin that is linked into this program, and scales ten frames with it.
#include <gst/gst.h>

extern "C" {
GST_PLUGIN_STATIC_DECLARE(zescale);
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER(zescale);

  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "videotestsrc num-buffers=10 ! zescale width=160 ! video/x-raw,height=120 ! fakesink",
      &error);
  if (error == nullptr) {
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        bus, GST_CLOCK_TIME_NONE, GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR) gst_message_parse_error(end, &error, nullptr);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
  if (error != nullptr) g_printerr("%s\n", error->message);
  return error != nullptr ? 1 : 0;
}
