// A stream goes on, or ends with the right message, whatever downstream does and whenever.

#include <algorithm>
#include <numeric>
#include <optional>

#include "tests/gst/branch.hpp"
#include "tests/gst/pipelines.hpp"

namespace zescale::test {
namespace {

const std::string source =
    "videotestsrc ! video/x-raw,format=NV12,width=64,height=48,framerate=500/1 ";
const std::string tensor = "zetensor width=8 height=8 ";

std::string fed(const std::string& element) { return source + "! " + element; }

Owned<GstElement> child(const Owned<GstElement>& pipeline, const char* name) {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline.get()), name));
}

Owned<GstPad> pad_of(const Owned<GstElement>& element, const char* name) {
  return Owned<GstPad>(gst_element_get_static_pad(element.get(), name));
}

std::string joined(const std::vector<std::string>& lines) {
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

// Plays while `disturb` is called again and again, and expects no message.
void expect_undisturbed(const Owned<GstElement>& pipeline, int times,
                        const std::function<void(int)>& disturb) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
  gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline.get()), FALSE);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
  for (int i = 0; i < times; ++i) disturb(i);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  expect_equal(joined(take_messages(bus.get())), "");
}

void await_more(const std::atomic<int>& frames, int more) {
  const int goal = frames + more;
  for (int waited = 0; frames < goal; ++waited) {
    expect(waited < 200'000, "the stream has stopped");
    g_usleep(100);
  }
}

ELEMENT_TEST(downstream_resizes_at_any_time) {
  for (const char* element : {"zescale qos=false", "zeladder "}) {
    const Owned<GstElement> pipeline = parse_pipeline(
        source + "! queue ! " + element +
        " ! capsfilter name=size caps=video/x-raw,width=8 ! fakesink name=sink sync=true");
    std::atomic<int> frames = 0;
    watch_pad(pad_of(child(pipeline, "sink"), "sink").get(), GST_PAD_PROBE_TYPE_BUFFER,
              [&](GstPadProbeInfo* info) {
                expect_equal(GST_BUFFER_OFFSET(info->data), frames++, "frame");
                return GST_PAD_PROBE_OK;
              });
    expect_undisturbed(pipeline, 40, [&](int i) {
      set_properties(child(pipeline, "size").get(),
                     "caps=video/x-raw,width=" + std::to_string(10 + i));
      await_more(frames, 1 + i % 3);
    });
  }
}

// Resizes to `width`, and again at the `step`th thing that the capsfilter then sees or sends.
// Returns false if the frame came first. A capsfilter takes new caps before it tells upstream, and
// the thread that sets them may pause in between: here it does so for three frames.
bool resize_in_mid_negotiation(const std::string& element, const std::string& width, int step) {
  const std::string where = element + " to " + width + ", step " + std::to_string(step);
  const Owned<GstElement> pipeline = parse_pipeline(
      fed(element) + " ! capsfilter name=size caps=video/x-raw,width=8 ! fakesink name=sink");
  const Owned<GstElement> filter = child(pipeline, "size");
  const Owned<GstPad> input = pad_of(filter, "sink");
  const Owned<GstPad> output = pad_of(filter, "src");
  enum class Stage { before, negotiating, untold, told, too_late };
  std::atomic<Stage> stage = Stage::before;
  std::atomic<int> frames = 0;
  std::atomic<int> final_frames = 0;
  std::atomic<int> steps = 0;
  int untold_frames = 0;
  const auto resize = [&](GstPadProbeInfo*) {
    if (stage == Stage::negotiating && steps++ == step) {
      stage = Stage::untold;
      set_properties(filter.get(), "caps=video/x-raw,width=20");
    }
    return GST_PAD_PROBE_OK;
  };
  for (GstPad* pad : {input.get(), output.get()}) {
    watch_pad(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              resize);
  }
  watch_pad(input.get(), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, [&](GstPadProbeInfo* info) {
    const bool tells = GST_EVENT_TYPE(info->data) == GST_EVENT_RECONFIGURE;
    return tells && stage == Stage::untold ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  });
  watch_pad(output.get(), GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
    expect_equal(GST_BUFFER_OFFSET(info->data), frames++, where);
    const Owned<GstCaps> caps(gst_pad_get_current_caps(output.get()));
    if (!caps) return GST_PAD_PROBE_OK;  // The pipeline is stopping.
    int now = 0;
    gst_structure_get_int(gst_caps_get_structure(caps.get(), 0), "width", &now);
    if (frames == 2) {
      set_properties(filter.get(), "caps=video/x-raw,width=" + width);
      stage = Stage::negotiating;
    } else if (stage == Stage::negotiating && now != 8) {
      stage = Stage::too_late;
    } else if (stage == Stage::untold && ++untold_frames == 3) {
      stage = Stage::told;
      gst_pad_push_event(input.get(), gst_event_new_reconfigure());
    }
    if (now == 20 || stage == Stage::too_late) ++final_frames;
    return GST_PAD_PROBE_OK;
  });
  const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
  expect_undisturbed(pipeline, 1, [&](int) {
    for (int waited = 0; final_frames < 3; ++waited) {
      expect_equal(joined(take_messages(bus.get())), "", where);
      expect(waited < 200'000, where + ": the stream has stopped");
      g_usleep(100);
    }
  });
  return stage != Stage::too_late;
}

ELEMENT_TEST(downstream_resizes_in_mid_negotiation_and_says_so_late) {
  for (const std::string element : {"zescale qos=false", "zeladder "}) {
    for (const char* between : {"", " ! tee"}) {
      for (const char* width : {"10", "64"}) {  // The second passes frames through.
        int step = 0;
        while (resize_in_mid_negotiation(element + between, width, step)) ++step;
        EXPECT(step > 3);
      }
    }
  }
}

// From the application's thread, so that it meets frames at every point of their way.
ELEMENT_TEST(downstream_is_replaced_from_an_idle_probe) {
  for (const std::string element : {"zescale qos=false width=32", "zeladder src_0::width=32"}) {
    const Owned<GstElement> pipeline =
        parse_pipeline(fed(element) + " name=element ! " +
                       "capsfilter name=0 caps=video/x-raw,format=NV12 ! fakesink async=false " +
                       "capsfilter name=1 caps=video/x-raw,format=RGBx ! fakesink async=false");
    const Owned<GstPad> pad =
        pad_of(child(pipeline, "element"), element.starts_with("zescale") ? "src" : "src_0");
    const std::array branches{pad_of(child(pipeline, "0"), "sink"),
                              pad_of(child(pipeline, "1"), "sink")};
    std::atomic<int> frames = 0;
    for (const auto& branch : branches) {
      watch_pad(branch.get(), GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
        expect_equal(GST_BUFFER_OFFSET(info->data), frames++, "frame");
        const bool rgb = &branch == &branches[1];
        expect_equal(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)),
                     rgb ? 32 * 24 * 4 : 32 * 36);
        return GST_PAD_PROBE_OK;
      });
    }
    std::atomic<int> swaps = 0;
    expect_undisturbed(pipeline, 30, [&](int i) {
      await_more(frames, 3);
      watch_pad(pad.get(), GST_PAD_PROBE_TYPE_IDLE, [&, i](GstPadProbeInfo*) {
        // GStreamer may call it on two threads.
        if (int expected = i; swaps.compare_exchange_strong(expected, -1)) {
          gst_pad_unlink(pad.get(), branches[i % 2].get());
          g_usleep(500);
          gst_pad_link(pad.get(), branches[(i + 1) % 2].get());
          swaps = i + 1;
        }
        return GST_PAD_PROBE_REMOVE;
      });
      while (swaps != i + 1) g_usleep(100);
    });
  }
}

ELEMENT_TEST(downstream_flush_or_stop_after_a_resize_is_silent) {
  for (const char* element : {"zescale ", "zeladder "}) {
    const Owned<GstElement> pipeline = parse_pipeline(
        fed(element) + "! capsfilter name=size caps=video/x-raw,width=8 ! fakesink sync=true");
    expect_undisturbed(pipeline, 30, [&](int i) {
      set_properties(child(pipeline, "size").get(),
                     "caps=video/x-raw,width=" + std::to_string(10 + i));
      g_usleep(i % 5 * 700);
      if (i % 2 == 0) {
        gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
      } else {
        gst_element_set_state(pipeline.get(), GST_STATE_READY);
        gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
      }
      gst_element_get_state(pipeline.get(), nullptr, nullptr, 20 * GST_SECOND);
      g_usleep(5000);
    });
  }
}

ELEMENT_TEST(downstream_stop_after_a_resize_in_passthrough_is_silent) {
  for (const char* element : {"zescale ", "zeladder "}) {
    const Owned<GstElement> pipeline =
        parse_pipeline(source + "! queue ! " + element +
                       "! capsfilter name=size caps=video/x-raw ! fakesink name=sink");
    gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline.get()), FALSE);
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    gst_element_get_state(pipeline.get(), nullptr, nullptr, 20 * GST_SECOND);
    g_usleep(30'000);
    set_properties(child(pipeline, "size").get(), "caps=video/x-raw,width=10");
    gst_element_set_state(child(pipeline, "sink").get(), GST_STATE_READY);
    g_usleep(30'000);
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    expect_equal(joined(take_messages(Owned<GstBus>(gst_element_get_bus(pipeline.get())).get())),
                 "");
  }
}

// With frames in flight, the probe runs on the element's own thread.
ELEMENT_TEST(downstream_probe_may_stop_and_remove_the_element) {
  for (const std::string& description :
       {std::string("zescale width=32"), std::string("zeladder src_0::width=32"), tensor}) {
    const Owned<GstElement> pipeline =
        parse_pipeline(fed(description) + " name=element ! fakesink sync=true");
    GstElement* element = child(pipeline, "element").release();
    gst_object_unref(element);  // The pipeline has the only reference.
    std::atomic<int> frames = 0;
    std::atomic<int> freed = 0;
    const auto note_freed = [](gpointer count, GObject*) {
      ++*static_cast<std::atomic<int>*>(count);
    };
    g_object_weak_ref(G_OBJECT(element), note_freed, &freed);
    watch_pad(GST_PAD(element->srcpads->data), GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo*) {
      if (++frames < 10) return GST_PAD_PROBE_OK;
      gst_element_set_state(element, GST_STATE_NULL);
      gst_bin_remove(GST_BIN(pipeline.get()), element);
      return GST_PAD_PROBE_DROP;
    });
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    for (int waited = 0; freed == 0; ++waited) {
      expect(waited < 20'000, description + " hangs");
      // Its messages keep the element alive.
      take_messages(Owned<GstBus>(gst_element_get_bus(pipeline.get())).get());
      g_usleep(1000);
    }
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
    expect_equal(frames.load(), 10, description);
  }
}

ELEMENT_TEST(downstream_flush_in_mid_negotiation_is_silent) {
  Rig rig("width=32");
  rig.run(numbered(0));
  rig.set("width=16");
  rig.flush_at_caps_query(rig.source_pad());
  expect_equal(rig.push(numbered(1)), GST_FLOW_FLUSHING);
  expect_equal(rig.warning() + rig.error(), "");
}

ELEMENT_TEST(downstream_branch_that_flushes_leaves_no_gap_in_another) {
  Rig rig("frames-in-flight=4", "", "zeladder");
  Branch flushing(rig, "width=32");
  Branch healthy(rig, "width=16");
  rig.push(numbered(0));
  healthy.seen();
  flushing.flow = GST_FLOW_FLUSHING;
  for (int i = 1; rig.push(numbered(i)) == GST_FLOW_OK; ++i) EXPECT(i < 8);
  expect_equal(healthy.seen(), "1 ");
}

ELEMENT_TEST(downstream_that_is_not_linked_is_an_error) {
  for (const std::string& element :
       {std::string("zescale width=32"), std::string("zeladder "), tensor + "batch-size=8"}) {
    for (const char* beyond : {"", " ! identity"}) {
      for (const char* frames : {"1", "3", "20"}) {
        const Owned<GstElement> pipeline =
            parse_pipeline(std::string("videotestsrc num-buffers=") + frames +
                           " ! video/x-raw,format=NV12 ! " + element + beyond);
        const std::vector<std::string> messages = messages_to_the_end(pipeline.get());
        expect(messages.size() == 1 && messages[0].find("not-linked") != std::string::npos,
               element + beyond + " " + frames + ": " + joined(messages));
      }
    }
  }
}

ELEMENT_TEST(downstream_refusal_has_one_message_that_names_the_field) {
  struct Case {
    const char* input;
    const char* downstream;
    const char* field;
  };
  for (const char* factory : {"zescale", "zeladder"}) {
    for (const Case& test : {
             Case{"", "video/x-raw,framerate=25/1", "framerate=25/1"},
             Case{",interlace-mode=interleaved", "video/x-raw,interlace-mode=progressive",
                  "interlace-mode=interleaved"},
             Case{"", "video/x-raw(format:Interlaced)", "format:Interlaced"},
             Case{"", "video/x-raw(memory:GLMemory)", "memory:GLMemory"},
             Case{"", "audio/x-raw", "audio/x-raw"},
             Case{"", "video/x-raw,width=20", "width=20"},
             Case{",interlace-mode=interleaved,field-order=top-field-first",
                  "video/x-raw,field-order=top-field-first", "field-order"},
         }) {
      const bool ladder = std::string_view(factory) == "zeladder";
      Rig rig(std::string("video-direction=vert ") + (ladder ? "" : "width=32"), test.downstream,
              factory);
      std::optional<Branch> branch;
      if (ladder) branch.emplace(rig, "width=32").accept(test.downstream);
      for (int i = 0; i < 3; ++i) {
        expect_equal(rig.push(Frame(video_caps("I420", 64, 48, test.input))),
                     GST_FLOW_NOT_NEGOTIATED, test.field);
      }
      const std::string error = rig.error();
      expect(error.find(test.field) != std::string::npos, error + " lacks " + test.field);
      expect_equal(rig.error() + rig.warning(), "", test.field);
    }
  }
}

ELEMENT_TEST(downstream_refusal_is_said_once_whatever_its_cause) {
  for (const auto& [element, words] : std::vector<std::pair<std::string, std::string>>{
           {"zescale width=40000", "32767"},
           {"zescale crop-left=5000", "crop-left"},
           {"zescale width=8 device=99", "99"},
           {"zeladder src_0::width=40000", "32767"},
           {"zeladder src_0::width=8 device=99", "99"},
           {"zetensor width=40000 height=2", "32767"},
           {"zetensor width=2 height=2 crop-left=5000", "crop-left"},
           {"zetensor width=2 height=2 device=99", "99"}}) {
    const Owned<GstElement> pipeline =
        parse_pipeline("videotestsrc num-buffers=3 ! " + element + " ! fakesink async=false");
    const std::vector<std::string> messages = messages_to_the_end(pipeline.get());
    expect_equal(std::ssize(messages), 2, joined(messages));
    expect(messages[0].find(words) != std::string::npos, messages[0]);
    expect(messages[1].find("not-negotiated") != std::string::npos, messages[1]);
  }
}

ELEMENT_TEST(downstream_tensor_of_alternate_fields_is_refused) {
  Rig rig("width=8 height=8", "ANY", "zetensor");
  const std::string caps =
      "video/x-raw(format:Interlaced),format=GRAY8,width=64,height=48,interlace-mode=alternate";
  expect_equal(rig.push(Frame(caps)), GST_FLOW_NOT_NEGOTIATED);
  EXPECT(rig.error().find("alternate fields") != std::string::npos);
  expect_equal(rig.error() + rig.warning(), "");
}

ELEMENT_TEST(downstream_of_alternate_fields_without_their_feature_is_refused) {
  for (const std::string& element :
       {std::string("zescale width=32"), std::string("zeladder "), tensor}) {
    const Owned<GstElement> pipeline = parse_pipeline(
        "fakesrc num-buffers=3 sizetype=fixed sizemax=8192 format=time ! "
        "video/x-raw,format=GRAY8,width=64,height=48,framerate=1/1,interlace-mode=alternate ! " +
        element + " ! fakesink async=false");
    const std::vector<std::string> messages = messages_to_the_end(pipeline.get());
    expect_equal(std::ssize(messages), 2, joined(messages));
    expect(messages[0].find("format:Interlaced") != std::string::npos, messages[0]);
    expect(messages[1].find("not-negotiated") != std::string::npos, messages[1]);
  }
}

}  // namespace
}  // namespace zescale::test
