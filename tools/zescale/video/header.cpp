#include "header.hpp"

#include <algorithm>
#include <array>

namespace command {
namespace {

void overwrite(GstPadProbeInfo* info, gsize offset, const void* bytes, gsize size) {
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  gst_buffer_fill(GST_PAD_PROBE_INFO_BUFFER(info), offset, bytes, size);
}

}  // namespace

void set_creation_time(GstElement* muxer, FileType type, const std::string& time) {
  g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(time.c_str(), nullptr);
  if (date == nullptr) return;
  if (is_matroska(type)) {
    g_object_set(muxer, "creation-time", date, nullptr);
    return;
  }
  constexpr gint64 from_1904_to_1970 = 2082844800;
  const guint64 seconds = GUINT64_TO_BE(g_date_time_to_unix(date) + from_1904_to_1970);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(muxer, "src");
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [seconds](GstPadProbeInfo* info) {
    GstBuffer* box = GST_PAD_PROBE_INFO_BUFFER(info);
    if (is_movie_box(box)) {
      const gsize size = gst_buffer_memcmp(box, 16, "\1", 1) == 0 ? 8 : 4;  // By its version.
      overwrite(info, 20, reinterpret_cast<const char*>(&seconds) + sizeof seconds - size, size);
    }
    return GST_PAD_PROBE_OK;
  });
}

void correct_matroska_duration(GstElement* muxer, const std::atomic<GstClockTime>& end) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(muxer, "src");
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [&end](GstPadProbeInfo* info) {
    // The element Duration: an ID, a size of 8, and a double, in ms.
    constexpr gsize head = 3;
    std::array<guint8, sizeof(double)> value{};
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    if (gst_buffer_get_size(buffer) == head + value.size() &&
        gst_buffer_memcmp(buffer, 0, "\x44\x89\x88", head) == 0) {
      gst_buffer_extract(buffer, head, value.data(), value.size());
      GST_WRITE_DOUBLE_BE(value.data(),
                          std::max(GST_READ_DOUBLE_BE(value.data()), double(end) / GST_MSECOND));
      overwrite(info, head, value.data(), value.size());
    }
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace command
