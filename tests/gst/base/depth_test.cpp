// One random script of events, played with one frame in flight and with four, gives the same
// frames, caps, flows and messages. The sinks sync, so frames are in flight at every event.

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "tests/gst/pipelines.hpp"

namespace zescale::test {
namespace {

constexpr int depth = 4;
constexpr GstClockTime interval = 2 * GST_MSECOND;
// Each event has had its effect before the next, at either depth.
constexpr int spacing = 9;

enum class Event {
  resize,        // As a frame enters,
  resize_twice,  // and again with the next,
  resize_late,   // or again while that waits for the frames in flight.
  relink,
  seek,
  // These end the script.
  end,
  unlink,
  refuse,
  flow_eos,
  flow_error,
  flow_flushing,
  stop,
};

struct Script {
  std::string element;
  guint pool_size = 0;  // Upstream's; 0 has no bound.
  std::map<int, Event> events;

  [[nodiscard]] bool has(int frame, Event event) const {
    return events.contains(frame) && events.at(frame) == event;
  }
  // A change of caps that reaches the element later is taken up later, as behind a queue.
  [[nodiscard]] bool may_lag(int frame) const {
    for (int back = 0; back <= 2; ++back) {
      if (has(frame - back, Event::resize_late)) return true;
    }
    return false;
  }
};

Script random_script(const std::string& element, int seed) {
  constexpr int first_ending = static_cast<int>(Event::end);
  constexpr int endings = static_cast<int>(Event::stop) - first_ending + 1;
  reference::Random random(seed);
  Script script{element, static_cast<guint>(std::array{0, 0, 2, 4}[random.between(0, 3)]), {}};
  int frame = spacing;
  for (int i = 0; i < 4; ++i, frame += spacing) {
    script.events[frame] = static_cast<Event>(random.between(0, first_ending - 1));
  }
  script.events[frame] = static_cast<Event>(first_ending + seed % endings);
  script.events[frame + 5 * spacing] = Event::end;  // Further than upstream can be ahead.
  return script;
}

class Player {
 public:
  Player(Script script, int frames_in_flight) : script_(std::move(script)) {
    const std::string properties = is_tensor() ? " width=8 height=8 batch-size=3" : "";
    pipeline_ = parse_pipeline(
        "videotestsrc pattern=ball ! video/x-raw,format=NV12,width=64,height=48,framerate=500/1 "
        "! " +
        script_.element + " name=element frames-in-flight=" + std::to_string(frames_in_flight) +
        properties);
    element_.reset(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "element"));
    if (script_.element == "zescale") set_properties(element_.get(), "qos=false");
    const auto source_pad = [this] {
      return Owned<GstPad>(script_.element == "zeladder"
                               ? gst_element_request_pad_simple(element_.get(), "src_%u")
                               : gst_element_get_static_pad(element_.get(), "src"));
    };
    pad_ = source_pad();
    add_branch(pad_.get(), true);
    if (script_.element == "zeladder") add_branch(source_pad().get(), false);
    watch_upstream();
  }

  std::string play() {
    const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    while (const int frame =
               GPOINTER_TO_INT(g_async_queue_timeout_pop(requests_.get(), 30 * G_USEC_PER_SEC))) {
      if (frame < 0) break;
      // Not through the bin, which would send it once for each sink.
      EXPECT(gst_element_seek_simple(element_.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                     static_cast<gint64>((frame + 3) * interval)));
    }
    gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline_.get()), FALSE);
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
    std::string log;
    for (const auto& [name, lines] : logs_) log.append(name).append(":\n").append(lines);
    for (const std::string& message : take_messages(bus.get())) log += message + "\n";
    expect(ended_,
           "it hangs after\n" + log.substr(log.size() - std::min<std::size_t>(log.size(), 1000)));
    return log;
  }

  [[nodiscard]] guint64 peak() const { return stat_of(element_.get(), "peak-in-flight"); }

 private:
  [[nodiscard]] bool is_batch() const { return script_.element == "zebatch"; }
  [[nodiscard]] bool is_tensor() const { return script_.element == "zetensor" || is_batch(); }

  void log(const std::string& name, const std::string& line) {
    const std::lock_guard lock(mutex_);
    logs_[name] += line + "\n";
  }

  void end() {
    ended_ = true;
    g_async_queue_push(requests_.get(), GINT_TO_POINTER(-1));
  }

  void ask_for(const std::string& caps) const {
    g_object_set(filter_.load(), "caps", parse_caps(caps).get(), nullptr);
  }

  void resize() {
    const std::lock_guard lock(mutex_);
    const int step = changes_++;
    ask_for(is_tensor() ? "other/tensors"
                        : "video/x-raw,width=" + std::to_string(16 + 8 * (step % 5)) +
                              ",format=" + (branches_ % 2 == 0 ? "RGBx" : "NV12"));
  }

  // A branch is a capsfilter, if it follows the script, and a sink.
  void add_branch(GstPad* pad, bool scripted) {
    GstElement* sink = gst_element_factory_make("fakesink", nullptr);
    set_properties(sink, "sync=true async=false enable-last-sample=false");
    gst_bin_add(GST_BIN(pipeline_.get()), sink);
    const Owned<GstPad> entry(gst_element_get_static_pad(sink, "sink"));
    const std::string name = scripted ? "branch " + std::to_string(++branches_) : "steady";
    watch_pad(
        entry.get(), GST_PAD_PROBE_TYPE_BUFFER,
        [this, name, scripted, pad = entry.get()](GstPadProbeInfo* info) {
          const int frame = frame_number(pad, GST_PAD_PROBE_INFO_BUFFER(info));
          // A flush reaches the pads one after another.
          if (!scripted && (script_.has(frame, Event::seek) || script_.has(frame, Event::stop)))
            return GST_PAD_PROBE_OK;
          log(name, std::to_string(frame) + " " +
                        (scripted && script_.may_lag(frame) ? "" : describe(pad, info)));
          return scripted ? after_output(frame, pad, info) : GST_PAD_PROBE_OK;
        });
    gst_element_sync_state_with_parent(sink);
    if (!scripted) {
      set_properties(pad, "width=20");
      gst_pad_link(pad, entry.get());
      return;
    }
    filter_ = gst_element_factory_make("capsfilter", nullptr);
    gst_bin_add(GST_BIN(pipeline_.get()), filter_);
    resize();
    gst_element_link(filter_, sink);
    gst_element_sync_state_with_parent(filter_);
    gst_pad_link(pad, Owned<GstPad>(gst_element_get_static_pad(filter_, "sink")).get());
  }

  // By stream time, since zebatch's timestamps start anew after a seek.
  static int frame_number(GstPad* pad, const GstBuffer* buffer) {
    const Owned<GstEvent> event(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event.get(), &segment);
    return static_cast<int>(gst_segment_to_stream_time(segment, GST_FORMAT_TIME, buffer->pts) /
                            interval);
  }

  static std::string describe(GstPad* pad, GstPadProbeInfo* info) {
    GstMapInfo map;
    gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ);
    const std::string sum =
        take_string(g_compute_checksum_for_data(G_CHECKSUM_MD5, map.data, map.size));
    gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    return take_string(gst_caps_to_string(Owned<GstCaps>(gst_pad_get_current_caps(pad)).get())) +
           " " + sum;
  }

  GstPadProbeReturn after_output(int frame, GstPad* sink, GstPadProbeInfo* info) {
    if (!script_.events.contains(frame)) return GST_PAD_PROBE_OK;
    const auto answer = [info](GstFlowReturn flow) {
      gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
      GST_PAD_PROBE_INFO_FLOW_RETURN(info) = flow;
      return GST_PAD_PROBE_HANDLED;
    };
    const Event event = script_.events.at(frame);
    // Lets the frames behind this one get in flight.
    g_usleep(5000);
    if (event == Event::resize_late) resize();
    if (event == Event::refuse && is_tensor()) ask_for("other/tensors,types=uint8");
    if (event == Event::flow_eos) return answer(GST_FLOW_EOS);
    if (event == Event::flow_error) return answer(GST_FLOW_ERROR);
    if (event == Event::flow_flushing) return answer(GST_FLOW_FLUSHING);
    if (event == Event::relink || event == Event::unlink) {
      watch_pad(pad_.get(), GST_PAD_PROBE_TYPE_IDLE, [this, event](GstPadProbeInfo*) {
        gst_pad_unlink(pad_.get(), Owned<GstPad>(gst_pad_get_peer(pad_.get())).get());
        if (event == Event::relink) add_branch(pad_.get(), true);
        return GST_PAD_PROBE_REMOVE;
      });
    }
    if (event != Event::seek && event != Event::stop) return GST_PAD_PROBE_OK;
    interrupted_ = true;
    event == Event::stop ? end() : g_async_queue_push(requests_.get(), GINT_TO_POINTER(frame));
    //
    while (!gst::is_flushing(sink)) g_usleep(100);
    return answer(GST_FLOW_FLUSHING);
  }

  GstFlowReturn feed(GstPad* sink, GstBuffer* buffer) {
    const int frame = static_cast<int>(buffer->pts / interval);
    if (script_.has(frame, Event::resize) || script_.has(frame, Event::resize_twice) ||
        script_.has(frame - 1, Event::resize_twice) || script_.has(frame - 2, Event::resize_late)) {
      resize();
    }
    if (script_.has(frame, Event::refuse) && !is_tensor()) ask_for("video/x-raw,framerate=7/1");
    if (script_.has(frame, Event::end)) {
      gst_buffer_unref(buffer);
      return GST_FLOW_EOS;
    }
    const GstFlowReturn flow = gst_pad_chain(sink, buffer);
    // Whether a flush finds upstream inside the element is a matter of timing.
    if (flow == GST_FLOW_OK || (flow == GST_FLOW_FLUSHING && interrupted_)) return flow;
    log("upstream", gst_flow_get_name(flow));
    if (flow == GST_FLOW_FLUSHING) end();
    return flow;
  }

  // Stands between the source and the element, to see what each call returns.
  void watch_upstream() {
    const Owned<GstPad> sink(
        gst_element_get_static_pad(element_.get(), is_batch() ? "sink_0" : "sink"));
    GstPad* source = GST_PAD_PEER(sink.get());
    watch_pad(source, GST_PAD_PROBE_TYPE_DATA_BOTH | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
              [this, sink = sink.get()](GstPadProbeInfo* info) {
                if (GST_IS_BUFFER(info->data)) {
                  GST_PAD_PROBE_INFO_FLOW_RETURN(info) =
                      feed(sink, GST_PAD_PROBE_INFO_BUFFER(info));
                  return GST_PAD_PROBE_HANDLED;
                }
                const GstEventType type = GST_EVENT_TYPE(info->data);
                if (type == GST_EVENT_FLUSH_STOP) interrupted_ = false;
                if (type == GST_EVENT_RECONFIGURE) return GST_PAD_PROBE_DROP;
                if (type != GST_EVENT_EOS || is_batch()) return GST_PAD_PROBE_OK;
                gst_pad_send_event(sink, GST_PAD_PROBE_INFO_EVENT(info));
                end();
                return GST_PAD_PROBE_HANDLED;
              });
    bound_upstream_pool(sink.get(), script_.pool_size);
    if (!is_batch()) return;
    // Its own thread deals with the end, after upstream's call has returned.
    watch_pad(pad_.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [this](GstPadProbeInfo* info) {
      if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) end();
      return GST_PAD_PROBE_OK;
    });
  }

  const Script script_;
  Owned<GstElement> pipeline_;
  Owned<GstElement> element_;
  Owned<GstPad> pad_;
  std::atomic<GstElement*> filter_ = nullptr;
  // Frames to seek from, and -1 at the end.
  std::unique_ptr<GAsyncQueue, void (*)(GAsyncQueue*)> requests_{g_async_queue_new(),
                                                                 g_async_queue_unref};
  std::atomic<bool> ended_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<int> branches_ = 0;

  std::mutex mutex_;
  int changes_ = 0;
  std::map<std::string, std::string> logs_;
};

void compare_depths(const std::string& element) {
  const char* wanted = g_getenv("ZESCALE_TEST_SCRIPTS");
  const int scripts =
      wanted != nullptr ? static_cast<int>(g_ascii_strtoll(wanted, nullptr, 10)) : 7;
  guint64 peak = 0;
  for (int seed = 0; seed < scripts; ++seed) {
    const Script script = random_script(element, seed);
    const std::string one = Player(script, 1).play();
    Player player(script, depth);
    const std::string several = player.play();
    peak = std::max(peak, player.peak());
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(one, several).in1 - one.begin());
    const std::size_t line = one.rfind('\n', at > 0 ? at - 1 : 0) + 1;
    expect_equal(several.substr(line, 400), one.substr(line, 400),
                 "script " + std::to_string(seed) + ", after " +
                     one.substr(one.rfind('\n', line > 1 ? line - 2 : 0) + 1, 20));
    // Frames keep coming through the events before the last.
    expect(one.find("\n" + std::to_string(5 * spacing - 3) + " ") != std::string::npos, one);
  }
  expect_equal(peak, depth, "frames in flight");
}

ELEMENT_TEST(depth_is_invisible_in_zescale, needs_gpu) { compare_depths("zescale"); }
ELEMENT_TEST(depth_is_invisible_in_zeladder, needs_gpu) { compare_depths("zeladder"); }
ELEMENT_TEST(depth_is_invisible_in_zetensor, needs_gpu) { compare_depths("zetensor"); }
ELEMENT_TEST(depth_is_invisible_in_zebatch, needs_gpu) { compare_depths("zebatch"); }

}  // namespace
}  // namespace zescale::test
