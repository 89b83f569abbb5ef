#include "sound.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace command {
namespace {

int channels_of(const GstCaps* caps) {
  int channels = 2;
  gst_structure_get_int(gst_caps_get_structure(caps, 0), "channels", &channels);
  return channels;
}

void set_layout(GstCaps* caps, guint64 mask) {
  gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK, mask, nullptr);
}

// From 3 to 8 channels: 3.0, quad, 5.0, 5.1, 6.1 and 7.1.
guint64 usual_layout(int channels) {
  constexpr std::array<guint64, 9> layouts{0, 0, 0x3, 0x7, 0x33, 0x37, 0x3f, 0xd0f, 0xc3f};
  return channels < std::ssize(layouts) ? layouts.at(channels) : ~(~guint64{0} << (channels % 64));
}

// audioconvert mixes only channels that have positions.
guint64 layout_of(const GstCaps* caps, Console& console) {
  constexpr guint64 rear = 0x30;
  constexpr guint64 sides = 0xc00;
  guint64 mask = 0;
  gst_structure_get(gst_caps_get_structure(caps, 0), "channel-mask", GST_TYPE_BITMASK, &mask,
                    nullptr);
  if (mask == 0) {
    if (channels_of(caps) > 2) console.warn("sound that names no layout gets the usual one.");
    return usual_layout(channels_of(caps));
  }
  // A single pair of surround speakers goes by either name.
  return (mask & ~guint64{0xf}) == sides ? (mask & ~sides) | rear : mask;
}

// Upstream asks about its caps as they are before they get a layout.
GstPadProbeReturn take_any_layout(GstPadProbeInfo* info) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_set_accept_caps_result(query, TRUE);
  } else if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    gst_query_set_caps_result(query, filter != nullptr ? filter : GST_CAPS_ANY);
  } else {
    return GST_PAD_PROBE_OK;
  }
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

std::vector<GstElement*> add_sound_encoder(Pipeline& pipeline, const GstCaps* sound,
                                           const char* factory) {
  // avenc_aac takes at most 6 channels, and opusenc 1.22 puts 5, 7 or 8 in the wrong places.
  int channels = std::min(channels_of(sound), 6);
  if (channels == 5 && std::string_view(factory) == "opusenc") channels = 6;
  g_autoptr(GstCaps) wanted =
      gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, channels, nullptr);
  if (channels > 1) set_layout(wanted, usual_layout(channels));
  // Planar buffers carry their layout too, so only interleaved ones can be relabelled.
  g_autoptr(GstCaps) interleaved = gst_caps_from_string("audio/x-raw,layout=interleaved");
  const auto filter = [&](GstCaps* caps) {
    GstElement* element = pipeline.add("capsfilter");
    g_object_set(element, "caps", caps, nullptr);
    return element;
  };

  GstElement* converter = pipeline.add("audioconvert");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(converter, "sink");
  edit_caps(pad, [&console = pipeline.console(), channels](GstCaps* caps) {
    const int given = channels_of(caps);
    const guint64 layout = given > 1 ? layout_of(caps, console) : 0;
    if (given > 1) set_layout(caps, layout);
    if (layout == usual_layout(channels)) return;
    console.warn("sound of " + std::to_string(given) +
                 " channels is mixed to the usual layout of " + std::to_string(channels) + ".");
  });
  add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, take_any_layout);
  GstElement* encoder = pipeline.add(factory);
  // The defaults are meant for stereo, and blur more channels into each other.
  if (channels > 2) g_object_set(encoder, "bitrate", 64000 * channels, nullptr);
  return {pipeline.add("audioconvert"),  filter(interleaved), converter,
          pipeline.add("audioresample"), filter(wanted),      encoder};
}

}  // namespace command
