#include "decoder.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "frame_times.hpp"

namespace command {
namespace {

bool is_video(const std::string& type) {
  return type.starts_with("video/") || type.starts_with("image/");
}

bool is_subtitle(const std::string& type) {
  for (const char* start : {"subpicture/", "subtitle/", "text/x-raw", "closedcaption/",
                            "application/x-ssa", "application/x-ass", "application/x-subtitle"}) {
    if (type.starts_with(start)) return true;
  }
  return false;
}

TrackKind kind_of(const std::string& type) {
  if (is_video(type)) return TrackKind::video;
  if (type.starts_with("audio/")) return TrackKind::sound;
  return is_subtitle(type) ? TrackKind::subtitle : TrackKind::data;
}

std::string name_of(TrackKind kind) {
  constexpr std::array names{"further video", "sound", "subtitle", "data"};
  return std::string("a ") + names.at(static_cast<std::size_t>(kind)) + " track";
}

// decodebin discards an element's errors until a moment after it has let the element start. A
// demuxer that fails at once, as on a file that is cut short, would then leave the pipeline waiting
// for ever. So its first read waits until decodebin is done, and has unlocked its state.
GstPadProbeReturn wait_until_plugged(GstPad* pad, GstPadProbeInfo* /*info*/, gpointer plugger) {
  if (g_thread_self() == plugger) return GST_PAD_PROBE_PASS;
  while (gst_element_is_locked_state(GST_PAD_PARENT(pad)) && gst_pad_is_active(pad)) g_usleep(1000);
  return GST_PAD_PROBE_REMOVE;
}

GstVideoColorimetry parse_colorimetry(const char* text) {
  GstVideoColorimetry colour{};
  if (text != nullptr) gst_video_colorimetry_from_string(&colour, text);
  return colour;
}

// Fills the parts of `colour` that are unknown.
void complete(GstVideoColorimetry& colour, const GstVideoColorimetry& other,
              bool with_range = true) {
  if (with_range && colour.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) colour.range = other.range;
  if (colour.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN) colour.matrix = other.matrix;
  if (colour.transfer == GST_VIDEO_TRANSFER_UNKNOWN) colour.transfer = other.transfer;
  if (colour.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) colour.primaries = other.primaries;
}

// As caps fields, from the boxes that qtdemux 1.22 passes over. VP9 has them nowhere else.
std::map<std::string, std::string> read_hdr_fields(std::string_view movie) {
  using namespace std::string_view_literals;
  std::map<std::string, std::string> fields;
  const auto read = [&](const char* field, std::string_view head, std::initializer_list<int> at) {
    const std::size_t box = movie.find(head);
    if (box == std::string_view::npos || movie.size() - box < GST_READ_UINT32_BE(head.data()))
      return;
    for (const int offset : at) {
      constexpr int luminances = 24;  // Only these have 32 bits.
      const char* bytes = &movie[box + offset];
      std::string& text = fields[field];
      text += text.empty() ? "" : ":";
      text += std::to_string(offset < luminances ? GST_READ_UINT16_BE(bytes)
                                                 : GST_READ_UINT32_BE(bytes));
    }
  };
  // The box has green, blue and red, and the caps red, green and blue.
  read("mastering-display-info", "\0\0\0\40mdcv"sv, {16, 18, 8, 10, 12, 14, 20, 22, 24, 28});
  read("content-light-level", "\0\0\0\14clli"sv, {8, 10});
  return fields;
}

bool has_track_names(std::string_view movie) {
  for (std::size_t at = 0; (at = movie.find("udta", at)) != std::string_view::npos; ++at) {
    if (movie.size() > at + 12 && movie.substr(at + 8, 4) == "name" &&
        is_own_title(movie.substr(at + 12, GST_READ_UINT32_BE(&movie[at + 4]) - 8))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string media_type(const GstCaps* caps) {
  return gst_caps_get_size(caps) > 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

GstVideoColorimetry stated_colorimetry(const GstCaps* caps) {
  return parse_colorimetry(
      gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry"));
}

void link_unchecked(GstPad* pad, GstElement* next) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(next, "sink");
  if (gst_pad_link_full(pad, sink, GST_PAD_LINK_CHECK_NOTHING) != GST_PAD_LINK_OK) {
    throw std::runtime_error("One of its tracks cannot be added to the output.");
  }
}

Decoder::Decoder(Pipeline& pipeline, const std::string& input, TrackHandlers handlers)
    : pipeline_(pipeline),
      handlers_(std::move(handlers)),
      contents_(list_contents(input, handlers_.sound != nullptr, pipeline.watchdog())) {
  GstElement* source = pipeline.add("filesrc");
  GstElement* bin = pipeline.add("decodebin");
  g_object_set(source, "location", input.c_str(), nullptr);
  Pipeline::link({source, bin});
  g_autoptr(GstPad) file = gst_element_get_static_pad(source, "src");
  pipeline.count_as_progress(file);
  g_signal_connect(bin, "element-added", G_CALLBACK(on_element), this);
  g_signal_connect(bin, "autoplug-continue", G_CALLBACK(should_decode), this);
  g_signal_connect(bin, "autoplug-select", G_CALLBACK(should_skip), this);
  g_signal_connect(bin, "unknown-type", G_CALLBACK(on_unknown_type), this);
  g_signal_connect(bin, "no-more-pads", G_CALLBACK(on_tracks), this);
}

gint64 Decoder::duration() const {
  const gint64 whole = movie_duration_ > 0 ? movie_duration_.load() : pipeline_.duration();
  return std::max(whole, whole <= 0 || contents_.duration_is_stated ? contents_.duration : -1);
}

void Decoder::warn_of_missed_tracks() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [kind, listed] : contents_.tracks) {
    if (listed > tracks_[kind]) {
      pipeline_.console().warn(name_of(kind) + " is left out, since GStreamer does not read it.");
    }
  }
}

// Some packets give no frame by design, such as second fields, but those leave no gap. And a
// stream that starts in an open group of pictures loses a few.
void Decoder::warn_of_damage(std::uint64_t frames) const {
  constexpr std::uint64_t few = 3;
  const std::uint64_t listed = is_main_video_ ? contents_.video.frames : 0;
  if (frames < listed && (has_gap_ || (listed - frames > few && !has_interlaced_frames_))) {
    pipeline_.console().warn("only " + std::to_string(frames) + " of its " +
                             std::to_string(listed) +
                             " frames could be decoded. It may be damaged.");
  } else if (contents_.is_damaged) {
    pipeline_.console().warn("it is damaged, and frames or sound may be missing.");
  }
}

void Decoder::on_element(GstBin* /*bin*/, GstElement* element, Decoder* self) {
  const std::string name = GST_OBJECT_NAME(gst_element_get_factory(element));
  if (name == "qtdemux") self->is_mp4_ = true;
  if (name == "matroskademux") self->is_matroska_ = true;
  if (name == "avidemux") self->is_avi_ = true;
  if (name == "mpegpsdemux") self->is_program_stream_ = true;
  g_autoptr(GstPad) sink = gst_element_get_static_pad(element, "sink");
  if (sink == nullptr) return;
  gst_pad_add_probe(sink, GstPadProbeType(GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BLOCK),
                    wait_until_plugged, g_thread_self(), nullptr);
  if (name != "qtdemux") return;
  g_signal_connect(element, "pad-added", G_CALLBACK(on_mp4_track), self);
  gst_pad_add_probe(sink, GstPadProbeType(GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER),
                    on_mp4_box, self, nullptr);
}

// qtdemux skips a track that lasts less than a fifth of the movie, taking it for a preview. And it
// ends a trimmed movie early, by as much as was trimmed from its start. It does neither if the
// movie's header reads a duration of 0.
GstPadProbeReturn Decoder::on_mp4_box(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer decoder) {
  using namespace std::string_view_literals;
  GstBuffer* box = GST_PAD_PROBE_INFO_BUFFER(info);
  if (!is_movie_box(box)) return GST_PAD_PROBE_OK;
  auto* self = static_cast<Decoder*>(decoder);
  std::string bytes(gst_buffer_get_size(box), '\0');
  gst_buffer_extract(box, 0, bytes.data(), bytes.size());
  for (const std::string_view start : {"\0\0\0\40dvcC"sv, "\0\0\0\40dvvC"sv}) {
    if (bytes.find(start) != std::string::npos) self->has_dolby_vision_ = true;
  }
  self->has_mp4_track_names_ = has_track_names(bytes);
  {
    const std::scoped_lock lock(self->mutex_);
    self->mp4_hdr_fields_ = read_hdr_fields(bytes);
  }
  const bool long_times = bytes[16] == 1;
  const guint32 rate = GST_READ_UINT32_BE(&bytes[long_times ? 36 : 28]);
  const guint64 ticks =
      long_times ? GST_READ_UINT64_BE(&bytes[40]) : GST_READ_UINT32_BE(&bytes[32]);
  if (rate > 0 && ticks != G_MAXUINT32) {  // All ones is "unknown", and in 64 bits gives -1.
    self->movie_duration_ = static_cast<gint64>(gst_util_uint64_scale(ticks, GST_SECOND, rate));
  }
  info->data = box = gst_buffer_make_writable(box);
  gst_buffer_memset(box, long_times ? 40 : 32, 0, long_times ? 8 : 4);
  return GST_PAD_PROBE_OK;
}

// qtdemux 1.22 calls every track limited-range, and parsers and decoders believe it over the
// stream. So its colorimetry is taken away here, and added again after the decoder.
void Decoder::on_mp4_track(GstElement* /*demuxer*/, GstPad* pad, Decoder* self) {
  edit_caps(pad, [self, pad](GstCaps* caps) {
    const std::scoped_lock lock(self->mutex_);
    self->mp4_colorimetry_[stream_id(pad)] = stated_colorimetry(caps);
    GstStructure* fields = gst_caps_get_structure(caps, 0);
    gst_structure_remove_field(fields, "colorimetry");
    // It reads no layout of uncompressed sound. A stream ID ends in the track's.
    const std::string id = stream_id(pad);
    const auto& masks = self->contents_.channel_masks;
    const auto mask =
        masks.find(static_cast<int>(g_ascii_strtoll(&id[id.rfind('/') + 1], nullptr, 10)));
    if (media_type(caps) == "audio/x-raw" && mask != masks.end()) {
      gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, mask->second, nullptr);
    }
    // It also takes all floating-point sound for big-endian.
    const char* format = gst_structure_get_string(fields, "format");
    for (const std::string floats : {"F32", "F64"}) {
      if (self->contents_.has_little_endian_floats && format != nullptr &&
          format == floats + "BE") {
        gst_structure_set(fields, "format", G_TYPE_STRING, (floats + "LE").c_str(), nullptr);
        break;
      }
    }
  });
}

gboolean Decoder::should_decode(GstElement* /*bin*/, GstPad* pad, GstCaps* caps, Decoder* self) {
  const std::string type = media_type(caps);
  if (type.starts_with("audio/"))
    return self->handlers_.sound && !self->handlers_.copies(pad, caps);
  gboolean alpha = FALSE;
  if (is_video(type))
    gst_structure_get_boolean(gst_caps_get_structure(caps, 0), "codec-alpha", &alpha);
  if (alpha) self->has_alpha_ = true;
  return !is_subtitle(type);  // A decoded bitmap subtitle would pass for the video.
}

int Decoder::should_skip(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* /*caps*/,
                         GstElementFactory* factory, Decoder* /*self*/) {
  enum : std::uint8_t { try_it = 0, skip_it = 2 };  // No header has GstAutoplugSelectResult.
  const std::string name = GST_OBJECT_NAME(factory);
  // On GStreamer 1.22, libav's demuxers (IVF and others) spin for ever at the end of a file.
  if (name.starts_with("avdemux_")) return skip_it;
  // A playlist is no video, and would lead to other files and addresses.
  const char* kind = gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS);
  if (std::string_view(kind).find("Adaptive") != std::string_view::npos) return skip_it;
  // vp9dec does not read the stream's range.
  return name == "vp9dec" && has_element("avdec_vp9") ? skip_it : try_it;
}

void Decoder::on_unknown_type(GstElement* /*bin*/, GstPad* pad, GstCaps* caps, Decoder* self) {
  const std::string type = media_type(caps);
  self->count(type);
  const auto& tracks = self->contents_.tracks;
  const bool one_video = !tracks.contains(TrackKind::video) || tracks.at(TrackKind::video) == 1;
  const bool whole_file = g_strcmp0(GST_OBJECT_NAME(GST_OBJECT_PARENT(pad)), "typefind") == 0;
  if (!whole_file && !(is_video(type) && one_video)) {
    const std::scoped_lock lock(self->mutex_);
    self->undecoded_.push_back(type);
    return;
  }
  const char* advice =
      has_element("tsdemux") ? "" : " On Debian, gstreamer1.0-plugins-bad adds more formats.";
  self->pipeline_.fail("No usable GStreamer plugin here reads " + type + "." + advice);
}

// decodebin holds every track back until this returns.
void Decoder::on_tracks(GstElement* bin, Decoder* self) {
  try {
    if (self->has_tracks_.exchange(true)) {
      // The earlier ones are gone, with no end of stream, and a muxer takes no new ones.
      throw std::runtime_error(
          "Its tracks change after " +
          display_seconds(double(std::max<gint64>(self->end_, 0)) / GST_SECOND) +
          ", as where two files are joined. Scale each part by itself.");
    }
    self->add_tracks(bin);
  } catch (const std::exception& error) {
    self->pipeline_.fail(error.what());
  }
}

void Decoder::add_tracks(GstElement* bin) {
  using Track = std::pair<GstPad*, std::shared_ptr<GstCaps>>;
  std::vector<Track> tracks;
  gst_element_foreach_src_pad(
      bin,
      [](GstElement* /*bin*/, GstPad* pad, gpointer list) -> gboolean {
        GstCaps* caps = gst_pad_get_current_caps(pad);
        if (caps == nullptr) caps = gst_pad_query_caps(pad, nullptr);
        static_cast<std::vector<Track>*>(list)->push_back({pad, {caps, gst_caps_unref}});
        return TRUE;
      },
      &tracks);
  std::vector<const Track*> videos;
  for (const Track& track : tracks) {
    const GstCaps* caps = track.second.get();
    if (media_type(caps) == "video/x-raw" && gst_caps_is_fixed(caps)) videos.push_back(&track);
  }
  if (videos.empty()) throw std::runtime_error("It holds no video that can be decoded.");
  // If some are missing, there is no telling which these are.
  const auto listed = contents_.tracks.find(TrackKind::video);
  is_main_video_ = listed != contents_.tracks.end() && listed->second == std::ssize(videos);
  const Track* video = videos.at(is_main_video_ ? contents_.video.index : 0);
  add_video(video->first, video->second.get());
  for (const auto& [pad, caps] : tracks) {
    const std::string type = media_type(caps.get());
    const bool sound = type.starts_with("audio/") && handlers_.sound;
    const bool unused = !sound && pad != video->first;
    count(type);
    watch_end(pad, unused);
    if (sound) handlers_.sound(pad, caps.get());
    if (unused) left_out(type, "");
  }
  const std::scoped_lock lock(mutex_);
  for (const std::string& type : undecoded_) left_out(type, ", since nothing here decodes it");
  if (has_dolby_vision_) pipeline_.console().warn("its Dolby Vision metadata is left out.");
}

void Decoder::add_video(GstPad* pad, const GstCaps* caps) {
  g_autoptr(GstPad) sink = gst_element_get_static_pad(pipeline_.scaler(), "sink");
  edit_caps(sink, [this, pad](GstCaps* edited) { correct_colorimetry(pad, edited); });
  g_autoptr(GstCaps) corrected = gst_caps_copy(caps);
  correct_colorimetry(pad, corrected);
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, corrected))
    throw std::runtime_error("Its video has no size.");
  if (GST_VIDEO_INFO_HAS_ALPHA(&info)) has_alpha_ = true;
  const GstVideoInterlaceMode mode = info.interlace_mode;
  watch_buffers(sink, [this, mode](GstBuffer* buffer) {
    if (mode == GST_VIDEO_INTERLACE_MODE_MIXED
            ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
            : mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE) {
      has_interlaced_frames_ = true;
    }
  });
  correct_times(sink);
  handlers_.video(corrected);
  link_unchecked(pad, pipeline_.scaler());
}

// Every part is stated, since GStreamer drops a known range along with an unknown matrix.
void Decoder::correct_colorimetry(GstPad* pad, GstCaps* caps) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps)) return;
  GstVideoColorimetry colour{};
  {
    const std::scoped_lock lock(mutex_);
    complete(colour, mp4_colorimetry_[stream_id(pad)], false);
    GstStructure* fields = gst_caps_get_structure(caps, 0);
    for (const auto& [name, value] : mp4_hdr_fields_) {
      if (gst_structure_has_field(fields, name.c_str())) continue;
      gst_structure_set(fields, name.c_str(), G_TYPE_STRING, value.c_str(), nullptr);
    }
  }
  const MainVideo listed = is_main_video_ ? contents_.video : MainVideo{};
  if (listed.full_range) colour.range = GST_VIDEO_COLOR_RANGE_0_255;
  if (is_mp4_) {  // qtdemux does not read VP9's, for one.
    complete(colour, {colour.range, gst_video_color_matrix_from_iso(listed.matrix),
                      gst_video_transfer_function_from_iso(listed.transfer),
                      gst_video_color_primaries_from_iso(listed.primaries)});
  }
  complete(colour, stated_colorimetry(caps));
  const bool yuv = GST_VIDEO_INFO_IS_YUV(&info);
  if (yuv && colour.matrix == GST_VIDEO_COLOR_MATRIX_RGB)
    colour.matrix = GST_VIDEO_COLOR_MATRIX_UNKNOWN;
  if (GST_VIDEO_INFO_IS_RGB(&info)) colour.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  const char* usual = info.height > 576 ? GST_VIDEO_COLORIMETRY_BT709 : GST_VIDEO_COLORIMETRY_BT601;
  if (colour.matrix == GST_VIDEO_COLOR_MATRIX_BT709) {
    usual = GST_VIDEO_COLORIMETRY_BT709;
  } else if (is_hdr(colour) || colour.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ||
             colour.matrix == GST_VIDEO_COLOR_MATRIX_BT2020) {
    usual = GST_VIDEO_COLORIMETRY_BT2020_10;
  }
  complete(colour, parse_colorimetry(yuv ? usual : GST_VIDEO_COLORIMETRY_SRGB));
  g_autofree gchar* text = gst_video_colorimetry_to_string(&colour);
  gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, text, nullptr);
}

void Decoder::correct_times(GstPad* pad) {
  const auto correct = [this,
                        times = FrameTimes(is_program_stream_)](GstPadProbeInfo* info) mutable {
    if (!GST_IS_BUFFER(info->data)) {
      if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) times.start_again();
      return GST_PAD_PROBE_OK;
    }
    GstClockTime time = GST_BUFFER_PTS(info->data);
    const FrameTimes::Step step = times.correct(time, GST_BUFFER_DURATION(info->data));
    if (step == FrameTimes::Step::after_gap) has_gap_ = true;
    // MP4 and Matroska give every frame its time.
    if (has_index() || time == GST_BUFFER_PTS(info->data)) return GST_PAD_PROBE_OK;
    info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_BUFFER_PTS(info->data) = time;
    // AVI gives none, so there this restores them.
    if (step == FrameTimes::Step::moved_later && !is_avi_ && handlers_.sound) {
      pipeline_.console().warn(
          "its times repeat or go back, so some frames are moved later, and may not match the "
          "sound.");
    }
    return GST_PAD_PROBE_OK;
  };
  add_probe(pad, GstPadProbeType(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM),
            correct);
}

void Decoder::watch_end(GstPad* pad, bool drop) {
  const auto see = [this, pad](GstBuffer* buffer) {
    // Matroska's duration counts from 0, even if its first frame comes later.
    const gint64 end =
        is_matroska_ ? static_cast<gint64>(end_of(buffer)) : stream_time(pad, end_of(buffer));
    const std::scoped_lock lock(mutex_);
    end_ = std::max<gint64>(end_, end);
  };
  watch_buffers(pad, see, drop);
}

void Decoder::count(const std::string& type) {
  const std::scoped_lock lock(mutex_);
  ++tracks_[kind_of(type)];
}

void Decoder::left_out(const std::string& type, const char* why) {
  if (!handlers_.sound) return;
  pipeline_.console().warn(name_of(kind_of(type)) + " (" + type + ") is left out" + why + ".");
}

}  // namespace command
