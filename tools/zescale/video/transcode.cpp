// decoder ! zescale ! encoder ! muxer ! fdsink, with the sound led around the scaler.
#include <algorithm>
#include <deque>
#include <optional>
#include <set>

#include "decoder.hpp"
#include "encoder.hpp"
#include "header.hpp"
#include "sound.hpp"
#include "video.hpp"

namespace command {
namespace {

struct Container {
  const char* muxer;
  const char* sound_encoder;
  const char* sound_codec;
};

Container container_for(FileType type) {
  if (type == FileType::webm) return {"webmmux", "opusenc", "Opus"};
  if (type == FileType::mkv) return {"matroskamux", "opusenc", "Opus"};
  return {type == FileType::mov ? "qtmux" : "mp4mux", "avenc_aac", "AAC"};
}

// What to do with the sound. Only trying shows that a track cannot be copied, or gives no sound.
struct SoundPlan {
  bool copies = true;
  std::set<std::string> left_out;  // Stream IDs.
};

// Adds a branch to the muxer for each track, and counts what reaches it.
class Muxer {
 public:
  Muxer(Pipeline& pipeline, int output, FileType type, SoundPlan& plan)
      : pipeline_(pipeline),
        plan_(plan),
        type_(type),
        container_(container_for(type)),
        muxer_(pipeline.add(container_.muxer)) {
    GstElement* sink = pipeline.add("fdsink");
    g_object_set(sink, "fd", output, "sync", FALSE, nullptr);
    Pipeline::link({muxer_, sink});
    if (is_matroska(type)) correct_matroska_duration(muxer_, end_);
  }

  void set_creation_time(const std::string& time) {
    command::set_creation_time(muxer_, type_, time);
  }

  [[nodiscard]] std::size_t sound_tracks() const { return sounds_.size(); }

  [[nodiscard]] bool can_copy(const GstCaps* caps) const {
    const std::string type = media_type(caps);
    // The muxers list ADPCM and Speex too, but write them so that FFmpeg cannot read them.
    if (!plan_.copies || type == "audio/x-raw" || type == "audio/x-adpcm" ||
        type == "audio/x-speex") {
      return false;
    }
    // matroskamux lists any FLAC, but takes its headers only as the parser gives them.
    const bool framed = gst_structure_has_field(gst_caps_get_structure(caps, 0), "framed");
    if (type == "audio/x-flac" && !framed) return false;
    g_autoptr(GstCaps) held =
        gst_pad_template_get_caps(gst_element_get_pad_template(muxer_, "audio_%u"));
    return gst_caps_is_subset(caps, held) != FALSE;
  }

  void add_video(const GstCaps* input, const Task& task) {
    g_autoptr(GstCaps) caps = choose_dynamic_range(pipeline_, input, task);
    std::vector<GstElement*> chain = add_video_encoder(pipeline_, caps, type_);
    if (is_matroska(type_)) correct_mastering_luminance(muxer_, caps);
    chain.insert(chain.begin(), pipeline_.scaler());
    attach(chain, "video_%u", frames_);
  }

  void add_sound(GstPad* pad, const GstCaps* caps) {
    if (plan_.left_out.contains(stream_id(pad))) {
      pipeline_.console().warn("a sound track gave no sound, and is left out.");
      watch_buffers(
          pad, [](GstBuffer* /*buffer*/) {}, true);
      return;
    }
    Sound& sound = sounds_.emplace_back();
    sound.copied = can_copy(caps);
    std::vector<GstElement*> chain;
    if (!sound.copied) {
      chain = add_sound_encoder(pipeline_, caps, container_.sound_encoder);
    }
    chain = attach(chain, "audio_%u", sound.packets);
    check_packets(chain.back(), sound, stream_id(pad));
    link_unchecked(pad, chain.front());
  }

  // Once the pipeline has stopped. False if there is nothing else to try.
  bool revise_plan(const TrackError& error) {
    if (!error.stream_id.empty()) return plan_.left_out.insert(error.stream_id).second;
    plan_.copies = false;
    return std::ranges::any_of(sounds_, &Sound::copied);
  }

  void warn_of_losses(std::uint64_t scaled_frames) const {
    if (frames_ < scaled_frames) {
      pipeline_.console().warn("the encoder kept only " + std::to_string(frames_) + " of " +
                               std::to_string(scaled_frames) + " frames.");
    }
    for (const Sound& sound : sounds_) {
      if (sound.copied) continue;
      pipeline_.console().warn(std::string("sound that cannot be copied is encoded as ") +
                               container_.sound_codec + ".");
    }
  }

 private:
  using Count = std::atomic<std::uint64_t>;

  struct Sound {
    bool copied = false;
    Count packets = 0;
  };

  // With no word, mp4mux stalls or writes a broken file if a track is empty, and matroskamux drops
  // packets that have no time.
  void check_packets(GstElement* queue, const Sound& sound, const std::string& id) {
    g_autoptr(GstPad) pad = gst_element_get_static_pad(queue, "src");
    const auto check = [this, &sound, id, timed = false](GstPadProbeInfo* info) mutable {
      if (GST_IS_BUFFER(info->data)) {
        const bool has_time = GST_BUFFER_PTS_IS_VALID(info->data);  // Headers have none.
        if (sound.copied && timed && !has_time) pipeline_.fail_track("Its sound has no times.", "");
        timed = timed || has_time;
      } else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_EOS &&
                 sound.packets == 0) {
        pipeline_.fail_track("A sound track is empty.", id);
      }
      return GST_PAD_PROBE_OK;
    };
    add_probe(pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, check);
  }

  // Returns the chain, with a queue at its end.
  std::vector<GstElement*> attach(std::vector<GstElement*> chain, const char* muxer_pad,
                                  Count& count) {
    // The muxer waits for the slowest encoder, so the other streams must be able to pile up.
    // With a limit, a track that ends early or has a long gap would stop them all.
    GstElement* queue = chain.emplace_back(pipeline_.add("queue"));
    g_object_set(queue, "max-size-buffers", 0U, "max-size-time", guint64{0}, "max-size-bytes", 0U,
                 nullptr);
    for (std::size_t i = 1; i < chain.size(); ++i) Pipeline::link({chain[i - 1], chain[i]});
    if (!gst_element_link_pads(queue, "src", muxer_, muxer_pad)) {
      throw std::runtime_error("One of its tracks cannot be added to the output.");
    }
    g_autoptr(GstPad) pad = gst_element_get_static_pad(queue, "src");
    pipeline_.count_as_progress(pad);
    watch_buffers(pad, [this, &count, pad = static_cast<GstPad*>(pad)](GstBuffer* buffer) {
      ++count;
      const GstClockTime end = std::max<gint64>(running_time(pad, end_of(buffer)), 0);
      GstClockTime known = end_;
      while (known < end && !end_.compare_exchange_weak(known, end)) {
      }
    });
    for (GstElement* element : chain) gst_element_sync_state_with_parent(element);
    return chain;
  }

  Pipeline& pipeline_;
  SoundPlan& plan_;
  FileType type_;
  Container container_;
  GstElement* muxer_;
  Count frames_ = 0;
  std::atomic<GstClockTime> end_ = 0;  // Of any track.
  std::deque<Sound> sounds_;
};

bool deinterlaces(const Task& task) {
  return find_setting(task.settings, "deinterlace").value_or("field") == "field";
}

void warn_of_losses(const Decoder& decoder, const Task& task, Console& console) {
  const bool matroska = is_matroska(task.output_type);
  if (decoder.contents().has_chapters && !(matroska && decoder.is_matroska())) {
    console.warn("its chapters are left out.");
  }
  if (decoder.contents().has_attachments && (matroska || !decoder.is_mp4())) {
    console.warn("its cover or attachments are left out.");
  }
  if (decoder.contents().has_place_or_camera) {
    console.warn("its metadata of the place or the camera is left out.");
  }
  if (decoder.has_mp4_track_names() ||
      (decoder.contents().has_track_titles && !(matroska && decoder.is_matroska()))) {
    console.warn("its tracks' titles are left out.");
  }
  if (decoder.has_alpha()) console.warn("its alpha is left out, so the output is opaque.");
  if (decoder.has_interlaced_frames()) {
    console.warn(
        deinterlaces(task)
            ? "interlaced frames are made progressive, from their first field."
            : "its frames stay interlaced, and players may take the fields in the wrong order.");
  }
  // Demuxers take a file that is cut short for one that has ended. Some durations are estimates,
  // so this is no error.
  if (decoder.end() >= 0 && decoder.duration() - decoder.end() > GST_SECOND) {
    console.warn("it ends after " + display_seconds(double(decoder.end()) / GST_SECOND) +
                 " of the file's " + display_seconds(double(decoder.duration()) / GST_SECOND) +
                 ". It may be cut short.");
  }
}

// Gives nothing if it has changed `plan`, and is to be called again.
std::optional<Report> try_transcode(const Task& task, const OutputFile& output, Console& console,
                                    SoundPlan& plan) {
  // 4:2:0 needs an even height, in each field if there are fields.
  Pipeline pipeline({{"size-multiple", deinterlaces(task) ? "2" : "4"},
                     {"keep-size", "true"},
                     {"deinterlace", "field"}},
                    task, console);
  Muxer muxer(pipeline, output.descriptor(), task.output_type, plan);
  Decoder decoder(pipeline, task.input.value(),
                  {[&](const GstCaps* caps) { muxer.add_video(caps, task); },
                   [&](GstPad* pad, const GstCaps* caps) { muxer.add_sound(pad, caps); },
                   [&](GstPad* pad, const GstCaps* caps) {
                     return plan.left_out.contains(stream_id(pad)) || muxer.can_copy(caps);
                   }});
  muxer.set_creation_time(decoder.contents().creation_time);
  Report report;
  try {
    report = pipeline.play([&] { return decoder.duration(); });
  } catch (const TrackError& error) {
    pipeline.stop();
    if (!muxer.revise_plan(error)) throw;
    return std::nullopt;
  }
  if (report.frames == 0) throw std::runtime_error("It holds no frame that can be decoded.");
  console.progress(1);
  muxer.warn_of_losses(report.frames);
  decoder.warn_of_missed_tracks();
  decoder.warn_of_damage(report.frames);
  warn_of_losses(decoder, task, console);
  if (decoder.contents().has_default_sound && muxer.sound_tracks() > 1) {
    console.warn("the choice of its default sound track is left out: every one is flagged so.");
  }
  const auto is_16 = [](const Setting& setting) { return setting.value == "16"; };
  if (!is_matroska(task.output_type) && std::min(report.output_width, report.output_height) == 16 &&
      std::ranges::none_of(task.settings, is_16)) {
    console.warn("an MP4 or MOV has no side under 16, so a thinner picture is made to fit that.");
  }
  return report;
}

}  // namespace

Report transcode(const Task& task, const OutputFile& output, Console& console) {
  for (SoundPlan plan;; output.clear()) {
    if (const auto report = try_transcode(task, output, console, plan)) return *report;
    console.start_again();
  }
}

}  // namespace command
