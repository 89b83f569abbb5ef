// The zebatch element: a GstAggregator around a BatchMaker.
//
//   gst-launch-1.0 zebatch name=b width=640 height=640 batch-size=2 ! fakesink
//       videotestsrc ! b. videotestsrc pattern=ball ! b.
//
// The base class gives the request pads and the thread. Frames and events go through FrameQueues,
// and queries through Sources; their headers say why.

#include <gst/base/gstaggregator.h>

#include "gst/base/errors.hpp"
#include "gst/elements/batch/batch_pad.hpp"
#include "gst/elements/elements.hpp"

namespace zescale::gst {
namespace {

struct BatchInstance {
  GstAggregator parent;
  BatchMaker* maker;
  guint32 last_seek;  // Its sequence number, under the object's lock.
};

GstAggregatorClass* parent_class = nullptr;

BatchMaker& maker_of(gpointer element) { return *static_cast<BatchInstance*>(element)->maker; }

// The base class calls aggregate() once it has nothing to wait for on any pad.
gboolean mark_ready(GstElement* element, GstPad* pad, gpointer /*data*/ = nullptr) {
  return parent_class->sink_event(GST_AGGREGATOR(element), GST_AGGREGATOR_PAD(pad),
                                  gst_event_new_eos());
}

void report_latency(GstAggregator* aggregator) {
  const GstClockTime timeout = BatchMaker::timeout_of(maker_of(aggregator).properties()).count();
  gst_aggregator_set_latency(aggregator, timeout, timeout);
}

GstAggregatorPad* create_pad(GstAggregator* aggregator, GstPadTemplate* pad_template,
                             const gchar* name, const GstCaps* caps) {
  GstAggregatorPad* pad = parent_class->create_new_pad(aggregator, pad_template, name, caps);
  if (pad == nullptr) return nullptr;
  GstElement* element = GST_ELEMENT(aggregator);
  return guarded<GstAggregatorPad*>(element, nullptr, [&]() -> GstAggregatorPad* {
    // Neither is an error: the other pads play on.
    const std::string own = GST_OBJECT_NAME(pad);
    if (Owned<GstPad>(gst_element_get_static_pad(element, own.c_str()))) {
      gst_object_unref(gst_object_ref_sink(pad));
      post_warning(element, "There already is a pad " + own);
      return nullptr;
    }
    if (maker_of(element).queues().has_finished()) {
      post_warning(element, own +
                                " was requested after the stream had ended, and takes no frames. "
                                "Request it earlier: link a queue to it from the start");
    }
    BatchPad::of(GST_PAD(pad)).join(maker_of(element));
    return pad;
  });
}

GstPad* request_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* name,
                    const GstCaps* caps) {
  GstPad* pad = GST_ELEMENT_CLASS(parent_class)->request_new_pad(element, pad_template, name, caps);
  if (pad == nullptr) return nullptr;
  mark_ready(element, pad);
  gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  return pad;
}

// It waits for no thread, so any may call it.
void release_pad(GstElement* element, GstPad* pad) {
  const Owned<GstPad> kept = share(pad);
  guarded(element, false, [pad] {
    BatchPad::of(pad).leave();
    return true;
  });
  gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  GST_ELEMENT_CLASS(parent_class)->release_pad(element, pad);
}

GstFlowReturn sink_event(GstAggregator* aggregator, GstAggregatorPad* pad, GstEvent* given) {
  Owned<GstEvent> event(given);
  return guarded_flow(GST_ELEMENT(aggregator), [&] {
    return BatchPad::of(GST_PAD(pad)).handle_event(std::move(event)) ? GST_FLOW_OK : GST_FLOW_ERROR;
  });
}

gboolean sink_query(GstAggregator* aggregator, GstAggregatorPad* pad, GstQuery* query) {
  return guarded(GST_ELEMENT(aggregator), FALSE, [&]() -> gboolean {
    const std::optional<bool> answer = BatchPad::of(GST_PAD(pad)).handle_query(query);
    return answer ? static_cast<gboolean>(*answer)
                  : parent_class->sink_query(aggregator, pad, query);
  });
}

// Sources that cannot seek play on. Downstream is flushed if any other is.
gboolean seek(GstAggregator* aggregator, GstEvent* event) {
  const guint32 seqnum = gst_event_get_seqnum(event);
  GST_OBJECT_LOCK(aggregator);
  const bool repeats =
      std::exchange(reinterpret_cast<BatchInstance*>(aggregator)->last_seek, seqnum) == seqnum;
  GST_OBJECT_UNLOCK(aggregator);
  if (repeats) {
    gst_event_unref(event);
    return TRUE;
  }
  FrameQueues& queues = maker_of(aggregator).queues();
  queues.hold_flush();
  const gboolean done = gst_pad_event_default(aggregator->srcpad, GST_OBJECT(aggregator), event);
  queues.release_flush();
  queues.await_flush_end();
  return done;
}

gboolean source_event(GstAggregator* aggregator, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY) {
    GstClockTime latency = 0;
    gst_event_parse_latency(event, &latency);
    maker_of(aggregator).timeline().set_sink_latency(latency);
  }
  return GST_EVENT_TYPE(event) == GST_EVENT_SEEK ? seek(aggregator, event)
                                                 : parent_class->src_event(aggregator, event);
}

bool answer_query(GstAggregator* aggregator, GstQuery* query) {
  BatchMaker& maker = maker_of(aggregator);
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      TensorOutput::answer_caps_query(query, maker.properties());
      return true;
    case GST_QUERY_LATENCY:
      return maker.sources().answer_latency(
          query, BatchMaker::timeout_of(maker.properties()),
          [](GstPad* pad, const Latency& own) { return BatchPad::of(pad).note_latency(own); });
    case GST_QUERY_DURATION:
      return maker.sources().answer_duration(query);
    case GST_QUERY_SEEKING:
      return maker.sources().answer_seeking(query);
    default:
      return parent_class->src_query(aggregator, query) != FALSE;
  }
}

gboolean source_query(GstAggregator* aggregator, GstQuery* query) {
  return guarded(GST_ELEMENT(aggregator), FALSE,
                 [&] { return static_cast<gboolean>(answer_query(aggregator, query)); });
}

void init_aggregator_class(GstAggregatorClass* methods) {
  methods->create_new_pad = create_pad;
  methods->sink_event_pre_queue = sink_event;
  methods->sink_query_pre_queue = sink_query;
  methods->src_event = source_event;
  methods->src_query = source_query;
  methods->negotiate = [](GstAggregator*) -> gboolean { return TRUE; };  // The first batch does.
  methods->start = [](GstAggregator* aggregator) -> gboolean {
    report_latency(aggregator);
    maker_of(aggregator).start();
    gst_element_foreach_sink_pad(GST_ELEMENT(aggregator), mark_ready, nullptr);
    return TRUE;
  };
  methods->aggregate = [](GstAggregator* aggregator, gboolean /*timeout*/) {
    maker_of(aggregator).run();
    return GST_FLOW_FLUSHING;
  };
  methods->src_activate = [](GstAggregator* aggregator, GstPadMode /*mode*/,
                             gboolean active) -> gboolean {
    if (active == FALSE) maker_of(aggregator).interrupt();
    return TRUE;
  };
  methods->stop = [](GstAggregator* aggregator) -> gboolean {
    maker_of(aggregator).stop();
    BatchPad::for_each(GST_ELEMENT(aggregator), &BatchPad::reset);
    return TRUE;
  };
}

void init_class(gpointer type_class, gpointer /*data*/) {
  parent_class = GST_AGGREGATOR_CLASS(g_type_class_peek_parent(type_class));
  GObjectClass* object_class = G_OBJECT_CLASS(type_class);
  install_properties(object_class,
                     {PropertyGroup::rendition, PropertyGroup::alias, PropertyGroup::geometry,
                      PropertyGroup::filter, PropertyGroup::colour, PropertyGroup::backend,
                      PropertyGroup::tensor, PropertyGroup::batch});
  object_class->notify = [](GObject* element, GParamSpec* spec) {
    maker_of(element).properties_changed();
    if (g_str_equal(spec->name, "batch-timeout") != FALSE) report_latency(GST_AGGREGATOR(element));
  };
  object_class->finalize = [](GObject* element) {
    delete &maker_of(element);
    G_OBJECT_CLASS(parent_class)->finalize(element);
  };

  GstElementClass* element_class = GST_ELEMENT_CLASS(type_class);
  gst_element_class_set_static_metadata(
      element_class, "Video batcher", "Filter/Converter/Video/Tensor",
      "Turns the frames of many sources into normalized batches for a model, with Level Zero, "
      "CUDA, OpenCL or the CPU",
      authors);
  gst_element_class_add_pad_template(
      element_class,
      gst_pad_template_new_with_gtype("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST,
                                      tensor_input_caps(true, true).get(), BatchPad::pad_type()));
  gst_element_class_add_pad_template(
      element_class,
      gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                      tensor_template_caps().get(), GST_TYPE_AGGREGATOR_PAD));
  element_class->request_new_pad = request_pad;
  element_class->release_pad = release_pad;
  init_aggregator_class(GST_AGGREGATOR_CLASS(type_class));
}

void init_instance(GTypeInstance* instance, gpointer /*type_class*/) {
  auto* element = reinterpret_cast<BatchInstance*>(instance);
  element->maker = new BatchMaker(GST_ELEMENT(instance), element->parent.srcpad);
}

}  // namespace

GType batch_element_type() {
  static const GType type = [] {
    const GType made = g_type_register_static_simple(
        GST_TYPE_AGGREGATOR, "GstZeBatch", sizeof(GstAggregatorClass), init_class,
        sizeof(BatchInstance), init_instance, GTypeFlags{});
    implement_video_direction(made);
    implement_child_proxy<&GstElement::sinkpads>(made);
    return made;
  }();
  return type;
}

}  // namespace zescale::gst
