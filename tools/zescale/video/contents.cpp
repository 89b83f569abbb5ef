#include "contents.hpp"

extern "C" {
#include <libavformat/avformat.h>
}
#include <dlfcn.h>

#include <algorithm>
#include <cstdarg>
#include <memory>
#include <set>

namespace command {
namespace {

// Not linked, since loading its hundred libraries would delay every picture. It stays loaded.
template <typename Function>
Function* find(const char* name) {
  static void* const library =
      dlopen("libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_LAZY);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}
#define FIND(function) find<decltype(function)>(#function)

struct Close {
  void operator()(AVFormatContext* file) const { FIND(avformat_close_input)(&file); }
};

std::unique_ptr<AVFormatContext, Close> open(const std::string& name) {
  if (FIND(avformat_open_input) == nullptr) return nullptr;
  FIND(av_log_set_level)(AV_LOG_QUIET);
  AVDictionary* options = nullptr;
  // Containers only: a playlist would have it open other files and addresses.
  FIND(av_dict_set)
  (&options, "format_whitelist", "mov,matroska,mpegts,avi,asf,ogg,mxf,flv,mpeg", 0);
  AVFormatContext* file = nullptr;
  FIND(avformat_open_input)(&file, ("file:" + name).c_str(), nullptr, &options);
  FIND(av_dict_free)(&options);
  // A transport stream's header does not tell what every track is.
  if (file != nullptr && std::string(file->iformat->name) == "mpegts") {
    FIND(avformat_find_stream_info)(file, nullptr);
  }
  return std::unique_ptr<AVFormatContext, Close>(file);
}

// A demuxer that skips damage says so only in the log, whose callback has no argument of ours.
thread_local std::set<const void*> failed_sources;
void note_error(void* source, int level, const char* /*format*/, va_list /*arguments*/) {
  if (level <= AV_LOG_ERROR) failed_sources.insert(source);
}

bool is_shown(const AVPacket& packet, AVCodecID codec) {
  constexpr int vp8_show_frame = 0x10;
  return packet.size > 0 && (packet.flags & AV_PKT_FLAG_DISCARD) == 0 &&
         (codec != AV_CODEC_ID_VP8 || (packet.data[0] & vp8_show_frame) != 0);
}

// Returns the number of frames, by the track's index.
std::map<int, std::uint64_t> read_to_end(AVFormatContext* file, Contents& contents,
                                         Watchdog& watchdog) {
  const auto free = [](AVPacket* packet) { FIND(av_packet_free)(&packet); };
  const std::unique_ptr<AVPacket, decltype(free)> packet(FIND(av_packet_alloc)(), free);
  auto* const read = FIND(av_read_frame);
  auto* const release = FIND(av_packet_unref);
  std::map<int, std::uint64_t> frames;
  failed_sources.clear();
  FIND(av_log_set_callback)(note_error);
  while (packet && read(file, packet.get()) >= 0) {
    // An error with no packet after it is a missing end, which has its own warning.
    contents.is_damaged = failed_sources.contains(file);
    const int track = packet->stream_index;
    if (is_shown(*packet, file->streams[track]->codecpar->codec_id)) ++frames[track];
    release(packet.get());
    watchdog.note_progress();
  }
  return frames;
}

std::string tag(const AVDictionary* tags, const char* key, int flags = 0) {
  const AVDictionaryEntry* entry = FIND(av_dict_get)(tags, key, nullptr, flags);
  return entry != nullptr ? entry->value : "";
}

void note_tags(const AVDictionary* tags, Contents& contents) {
  contents.creation_time = tag(tags, "creation_time");
  for (const std::string start : {"location", "make", "model"}) {
    for (const std::string& key : {start, "com.apple.quicktime." + start}) {
      if (!tag(tags, key.c_str(), AV_DICT_IGNORE_SUFFIX).empty()) {
        contents.has_place_or_camera = true;
      }
    }
  }
}

void note_sound(const AVStream& track, Contents& contents) {
  const AVCodecID codec = track.codecpar->codec_id;
  if (codec == AV_CODEC_ID_PCM_F32LE || codec == AV_CODEC_ID_PCM_F64LE) {
    contents.has_little_endian_floats = true;
  }
  // GStreamer's positions are FFmpeg's, with a second LFE before the sides.
  constexpr std::uint64_t sides = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
  const AVChannelLayout& layout = track.codecpar->ch_layout;
  if (layout.order == AV_CHANNEL_ORDER_NATIVE && layout.u.mask < AV_CH_TOP_CENTER) {
    contents.channel_masks[track.id] = (layout.u.mask & ~sides) | (layout.u.mask & sides) << 1;
  }
}

void note_video(const AVStream& track, const std::string& format, Contents& contents) {
  const AVCodecParameters& codec = *track.codecpar;
  contents.video = {contents.tracks[TrackKind::video] - 1, codec.color_range == AVCOL_RANGE_JPEG,
                    codec.color_space, codec.color_trc, codec.color_primaries};
  // Of an AVI that is cut short, only the count of frames tells how long it was.
  const std::int64_t ticks = format == "avi" ? track.nb_frames : track.duration;
  const double seconds = static_cast<double>(ticks) * av_q2d(track.time_base);
  contents.duration = seconds > 0 && seconds < 1e9 ? static_cast<std::int64_t>(seconds * 1e9) : -1;
  contents.duration_is_stated = format == "avi" || format.starts_with("mov");
}

bool is_default(const AVStream& track) { return (track.disposition & AV_DISPOSITION_DEFAULT) != 0; }

TrackKind kind_of(AVMediaType type) {
  if (type == AVMEDIA_TYPE_VIDEO) return TrackKind::video;
  if (type == AVMEDIA_TYPE_AUDIO) return TrackKind::sound;
  return type == AVMEDIA_TYPE_SUBTITLE ? TrackKind::subtitle : TrackKind::data;
}

}  // namespace

Contents list_contents(const std::string& name, bool to_end, Watchdog& watchdog) {
  Contents contents;
  const auto file = open(name);
  if (!file) return contents;
  contents.has_chapters = file->nb_chapters > 0;
  const std::string format = file->iformat->name;
  note_tags(file->metadata, contents);
  std::map<int, std::uint64_t> frames;
  if (to_end) frames = read_to_end(file.get(), contents, watchdog);
  const AVStream* video = nullptr;
  std::set<bool> sound_flags;
  for (unsigned i = 0; i < file->nb_streams; ++i) {
    const AVStream& track = *file->streams[i];
    const AVMediaType type = track.codecpar->codec_type;
    if (type == AVMEDIA_TYPE_ATTACHMENT || (track.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
      contents.has_attachments = true;
      continue;
    }
    // MP4's chapters, and a DVD's navigation packets.
    if (track.discard == AVDISCARD_ALL || track.codecpar->codec_id == AV_CODEC_ID_DVD_NAV) continue;
    ++contents.tracks[kind_of(type)];
    if (type == AVMEDIA_TYPE_AUDIO) {
      note_sound(track, contents);
      sound_flags.insert(is_default(track));
    } else if (type == AVMEDIA_TYPE_VIDEO &&
               (video == nullptr || (is_default(track) && !is_default(*video)))) {
      video = &track;
      note_video(track, format, contents);
      // An AVI's index also has the frames that the demuxer skips as damaged.
      const int indexed = format == "avi" ? FIND(avformat_index_get_entries_count)(&track) : 0;
      contents.video.frames = std::max<std::uint64_t>(frames[track.index], indexed);
    } else {
      continue;
    }
    if (is_own_title(tag(track.metadata, "title"))) contents.has_track_titles = true;
  }
  contents.has_default_sound = sound_flags.size() > 1;
  return contents;
}

}  // namespace command
