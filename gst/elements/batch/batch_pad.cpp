#include "gst/elements/batch/batch_pad.hpp"

#include <gst/base/gstaggregator.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "gst/base/errors.hpp"
#include "gst/caps/deinterlace.hpp"
#include "gst/elements/tensor/regions.hpp"
#include "gst/memory/allocator.hpp"
#include "gst/memory/dma_buf_caps.hpp"
#include "gst/memory/dma_buf_input.hpp"

namespace zescale::gst {
namespace {

using namespace std::chrono_literals;

// Frames in a live pad's queue, beyond the usual.
constexpr std::size_t most_live_extra = 60;
// What upstream is told to spare, and so the most of a pad's scarce frames that wait for a job.
constexpr int most_held = 8;

struct BatchPadInstance {
  GstAggregatorPad parent;
  BatchPad* batch_pad;
};

GObjectClass* parent_class = nullptr;
decltype(GObjectClass::get_property) get_setting = nullptr;
GParamSpec* dropped_property = nullptr;

void init_class(gpointer type_class, gpointer /*data*/) {
  GObjectClass* object_class = G_OBJECT_CLASS(type_class);
  parent_class = G_OBJECT_CLASS(g_type_class_peek_parent(type_class));
  object_class->finalize = [](GObject* pad) {
    delete &BatchPad::of(GST_PAD(pad));
    parent_class->finalize(pad);
  };
  install_properties_named(object_class,
                           std::array{"crop-left", "crop-right", "crop-top", "crop-bottom",
                                      "video-direction", "deinterlace", "regions"});
  get_setting = object_class->get_property;
  object_class->get_property = [](GObject* pad, guint id, GValue* value, GParamSpec* spec) {
    if (spec != dropped_property) return get_setting(pad, id, value, spec);
    g_value_set_uint64(value, BatchPad::of(GST_PAD(pad)).dropped());
  };
  dropped_property = g_param_spec_uint64(
      "dropped", "Dropped", "Frames that a newer one replaced, or that were bad or lost", 0,
      G_MAXUINT64, 0, static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property(object_class, 2, dropped_property);
}

void init_instance(GTypeInstance* instance, gpointer /*type_class*/) {
  reinterpret_cast<BatchPadInstance*>(instance)->batch_pad = new BatchPad(GST_PAD(instance));
}

bool is_empty_gap(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

}  // namespace

GType BatchPad::pad_type() {
  static const GType type = [] {
    const GType made = g_type_register_static_simple(
        GST_TYPE_AGGREGATOR_PAD, "GstZeBatchPad", sizeof(GstAggregatorPadClass), init_class,
        sizeof(BatchPadInstance), init_instance, GTypeFlags{});
    implement_video_direction(made);
    gst_type_mark_as_plugin_api(made, GstPluginAPIFlags{});
    return made;
  }();
  return type;
}

BatchPad& BatchPad::of(GstPad* pad) { return *reinterpret_cast<BatchPadInstance*>(pad)->batch_pad; }

void BatchPad::for_each(GstElement* element, void (BatchPad::*method)()) {
  const auto call = [](GstElement*, GstPad* pad, gpointer given) -> gboolean {
    (of(pad).**static_cast<decltype(method)*>(given))();
    return TRUE;
  };
  gst_element_foreach_sink_pad(element, call, &method);
}

void BatchPad::join(BatchMaker& maker) {
  maker_ = &maker;
  const std::string name = take_string(gst_pad_get_name(pad_));
  queue_->number = static_cast<unsigned>(std::stoul(name.substr(name.find('_') + 1)));
  source_id_ = static_cast<int>(queue_->number);
  gst_pad_set_chain_function(pad_, [](GstPad* pad, GstObject* parent, GstBuffer* given) {
    Owned<GstBuffer> buffer(given);
    return guarded_flow(GST_ELEMENT(parent), [&] { return of(pad).chain(std::move(buffer)); });
  });
  gst_pad_set_activatemode_function(
      pad_, [](GstPad* pad, GstObject* parent, GstPadMode mode, gboolean active) -> gboolean {
        BatchPad& self = of(pad);
        return guarded(GST_ELEMENT(parent), FALSE, [&] {
          self.maker_->queues().set_active(*self.queue_, active != FALSE);
          return static_cast<gboolean>(mode == GST_PAD_MODE_PUSH);
        });
      });
  // As in zetensor, caps may leave out fields that have a default.
  GST_PAD_SET_ACCEPT_INTERSECT(pad_);
  GST_PAD_SET_ACCEPT_TEMPLATE(pad_);
  maker.queues().add(queue_);
}

void BatchPad::leave() { maker_->queues().remove(*queue_); }

void BatchPad::ask_if_live() {
  const std::optional<Latency> latency = upstream_latency(pad_);
  if (!latency) return;
  live_ = latency->live;
  note_latency(*latency);
  maker_->queues().set_live(*queue_, latency->live);
  maker_->sources().note(*latency);
}

GstClockTime BatchPad::note_latency(const Latency& latency) {
  latency_ = latency.live ? latency.least : 0;
  const GstClockTime duration = sink_.frame_duration();
  return duration > 0 ? FrameQueues::capacity * duration : GST_CLOCK_TIME_NONE;
}

GstFlowReturn BatchPad::chain(Owned<GstBuffer> buffer) {
  sync_controlled_properties(GST_OBJECT(pad_), sink_.segment(), buffer.get());
  BatchFrame frame = next_frame(buffer->pts, buffer->duration);
  if (!frame.config) return GST_FLOW_NOT_NEGOTIATED;
  if (is_empty_gap(buffer.get())) return enqueue(std::move(frame));
  frame.buffer = std::move(buffer);
  std::string warning;
  try {
    if (!stream_) throw NegotiationError(refusal_.empty() ? "It came before any caps" : refusal_);
    frame.stream = stream_;
    if (sink_.offer_changed(frame.config->settings)) {
      gst_pad_push_event(pad_, gst_event_new_reconfigure());
    }
    const Settings settings = settings_for(frame);
    require_readable_modifier(sink_.caps(), sink_.resolve(settings).tiled_input);
    const VideoFormat format = tensor_input(stream_->format, settings);
    GstBuffer* given = frame.buffer.get();
    if (format.alternate() && field_of(given) != first_field(format, nullptr)) return GST_FLOW_OK;
    if (!await_producer(given, [this] { return !maker_->queues().takes_frames(*queue_); })) {
      return GST_FLOW_FLUSHING;
    }
    const InputGeometry source = input_geometry(format, settings, given);
    frame.input = read(given, format, source.size, settings.stream_options().threads);
    frame.origin = std::make_shared<FrameOrigin>(FrameOrigin{share(pad_)});
    sink_.crop().observe(source, ++count_);
    frame.dynamic_crop = sink_.crop().is_dynamic(GST_OBJECT(pad_));
    warning = make_items(frame, settings, format, source);
    if (frame.kind != kinds_[0]) kinds_[1] = std::exchange(kinds_[0], frame.kind);
    frame.hold_limit = hold_limit(given);
    if (frame.hold_limit > 0) last_scarce_ = frame.input;
  } catch (const Error&) {
    warning = drop(frame);
  }
  // A run of frames with one fault would fill the bus.
  if (std::exchange(last_warning_, warning) != warning) warn(warning);
  return enqueue(std::move(frame));
}

std::shared_ptr<InputFrame> BatchPad::read(GstBuffer* buffer, const VideoFormat& format, Size size,
                                           int threads) {
  const auto make = [&] {
    return std::make_shared<InputFrame>(share(buffer), format, size, staging_,
                                        staging_allocator_.get(), threads);
  };
  std::shared_ptr<InputFrame> input = make();
  if (!format.non_native || !is_lost(input->planes())) return input;
  // It was unpacked into the memory of a lost device, which the pool would go on giving out.
  staging_.reset();
  staging_allocator_ = maker_->device().allocator();
  return make();
}

BatchFrame BatchPad::next_frame(GstClockTime timestamp, GstClockTime duration) {
  if (!std::exchange(knows_liveness_, true)) ask_if_live();
  BatchFrame frame{.pad = share(pad_), .time = next_time_, .duration = duration, .live = live_};
  frame.config = maker_->config();
  if (const GstSegment& segment = sink_.segment(); segment.format == GST_FORMAT_TIME) {
    const GstClockTime time = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, timestamp);
    if (GST_CLOCK_TIME_IS_VALID(time)) frame.time = time;
    frame.stream_time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, timestamp);
  }
  frame.time_limit =
      maker_->timeline().limit_for(frame.time, latency_, maker_->sources().longest_latency());
  next_time_ = frame.time + std::max<GstClockTime>(sink_.frame_duration(), 1);
  return frame;
}

Settings BatchPad::settings_for(const BatchFrame& frame) const {
  Settings settings = properties_.over(frame.config->settings);
  if (settings.direction == GST_VIDEO_ORIENTATION_AUTO) {
    settings.direction = frame.stream->tagged_direction;
  }
  return settings;
}

std::string BatchPad::make_items(BatchFrame& frame, const Settings& settings,
                                 const VideoFormat& format, const InputGeometry& source) const {
  const TensorSpec& spec = frame.config->spec;
  GstBuffer* buffer = frame.buffer.get();
  FrameParts parts = parts_of(buffer, source.window, settings, spec.shape.size);
  const bool whole_frames = settings.source == TensorSource::frames;
  FrameGeometry geometry = frame_geometry(format, source, spec.rendition, settings);

  // The plan that zetensor would make, so that the pixels are the same.
  Plan plan = plan_for(format, source, frame.dynamic_crop);
  plan.dynamic_crop = plan.dynamic_crop || !whole_frames;
  add_output(plan, spec.batch_of(geometry.output));
  plan.outputs[0].batch = 1;
  frame.kind = maker_->device().kind(plan, settings);

  frame.items.clear();
  InputGeometry part = source;
  for (const Region& region : parts.regions) {
    part.window = region.rect;
    if (!whole_frames) geometry = frame_geometry(format, part, spec.rendition, settings);
    frame.items.push_back(
        {geometry.item,
         item_fields(buffer, geometry.mapping, {region.id, source_id_, frame.stream->id.c_str()})});
  }
  return std::move(parts.warning);
}

void BatchPad::make_items_again(BatchFrame& frame) {
  try {
    const Settings settings = settings_for(frame);
    const VideoFormat format = tensor_input(frame.stream->format, settings);
    make_items(frame, settings, format, input_geometry(format, settings, frame.buffer.get()));
  } catch (const Error&) {
    warn(drop(frame));
  }
}

std::string BatchPad::drop(BatchFrame& frame) {
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::device_lost) throw;
    frame.items.clear();
    frame.input.reset();
    frame.buffer.reset();
    ++queue_->dropped;
    return std::string("A buffer was dropped. ") + error.what();
  }
}

void BatchPad::report_loss() {
  ++queue_->dropped;
  // A source that never takes a new pool would fill the bus.
  if (++lost_frames_ <= Session::most_lost_inputs) warn(lost_input_warning);
  gst_pad_push_event(pad_, gst_event_new_reconfigure());
}

void BatchPad::warn(const std::string& message) const {
  if (message.empty()) return;
  post_warning(maker_->element(), take_string(gst_pad_get_name(pad_)) + ": " + message);
}

int BatchPad::hold_limit(GstBuffer* buffer) {
  if (buffer->pool != nullptr && buffer->pool == last_pool_) return hold_limit_;
  last_pool_ = buffer->pool;
  guint most = 0;
  if (buffer->pool != nullptr) {
    const Owned<GstStructure> config(gst_buffer_pool_get_config(buffer->pool));
    gst_buffer_pool_config_get_params(config.get(), nullptr, nullptr, nullptr, &most);
  }
  // Upstream needs one to fill.
  const int spare =
      most == 0 ? most_held : static_cast<int>(std::clamp<guint>(most - 1, 1, most_held));
  hold_limit_ = may_be_held(buffer) ? 0 : spare;
  return hold_limit_;
}

// A live source must be able to go on for as long as the latency that the element reports.
GstFlowReturn BatchPad::enqueue(BatchFrame frame) {
  const Settings& settings = frame.config->settings;
  const BatchPolicy policy = settings.policy;
  const GstClockTime duration = sink_.frame_duration();
  const std::uint64_t frames = duration > 0 ? settings.batch_timeout / duration : 0;
  return maker_->queues().push(*queue_, std::move(frame), policy,
                               std::min<std::uint64_t>(frames, most_live_extra));
}

bool BatchPad::handle_event(Owned<GstEvent> event) {
  FrameQueues& queues = maker_->queues();
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_START) {
    if (queues.start_flush(*queue_)) maker_->flush_downstream(event.get());
    return true;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get())) {
    return gst_pad_event_default(pad_, GST_OBJECT(maker_->element()), event.release()) != FALSE;
  }
  sink_.filter(share(event.get()), maker_->properties());
  switch (type) {
    case GST_EVENT_FLUSH_STOP:
      next_time_ = 0;
      maker_->note_flush_stop(event.get());
      queues.stop_flush(*queue_);
      break;
    case GST_EVENT_STREAM_START:
      stream_id_ = stream_id_of(event.get());
      knows_liveness_ = false;
      queues.set_ended(*queue_, false);
      break;
    case GST_EVENT_CAPS:
      set_caps(caps_of(event.get()));
      break;
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
      queues.set_segment_done(*queue_, type == GST_EVENT_SEGMENT_DONE);
      break;
    case GST_EVENT_GAP:
      return handle_gap(event.get());
    case GST_EVENT_EOS:
      queues.set_ended(*queue_, true);
      break;
    default:
      break;
  }
  describe_stream();
  return true;
}

bool BatchPad::handle_gap(GstEvent* gap) {
  GstClockTime timestamp = 0;
  GstClockTime duration = 0;
  gst_event_parse_gap(gap, &timestamp, &duration);
  BatchFrame frame = next_frame(timestamp, duration);
  if (const GstSegment& segment = sink_.segment();
      segment.format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(duration)) {
    const GstClockTime end =
        gst_segment_to_running_time(&segment, GST_FORMAT_TIME, timestamp + duration);
    if (GST_CLOCK_TIME_IS_VALID(end)) frame.gap_end = end;
  }
  return frame.config && !stops_stream(enqueue(std::move(frame)));
}

// Caps that cannot be read are taken too, since a refusal would stop the whole pipeline.
void BatchPad::set_caps(GstCaps* caps) {
  stream_.reset();
  VideoFormat format;
  try {
    format = parse_video_caps(caps, "input");
  } catch (const Error& error) {
    refusal_ = error.what();
    return;
  }
  maker_->device().expect(format, pad_, maker_->properties());
  staging_allocator_ = format.non_native ? maker_->device().allocator() : nullptr;
  sink_.set_caps(caps, format);
  stream_ = std::make_shared<PadStream>();
}

void BatchPad::describe_stream() {
  if (!stream_) return;
  Settings following;
  following.direction = GST_VIDEO_ORIENTATION_AUTO;
  stream_ = std::make_shared<PadStream>(
      PadStream{sink_.format(), stream_id_, sink_.tags().resolve(following).direction});
}

std::optional<bool> BatchPad::handle_query(GstQuery* query) {
  if (answer_input_query(query, maker_->element(), properties_.over(maker_->properties()))) {
    return true;
  }
  if (!GST_QUERY_IS_SERIALIZED(query)) return std::nullopt;
  await_frames();
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return propose_allocation(query);
  return GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
}

// Upstream may be about to wait for its buffers, or to free them. That is rare, so this polls.
void BatchPad::await_frames() {
  FrameQueues& queues = maker_->queues();
  for (auto pause = 100us; !last_scarce_.expired() && queues.takes_frames(*queue_);
       pause = std::min<std::chrono::microseconds>(pause * 2, 20ms)) {
    queues.request_release();
    std::this_thread::sleep_for(pause);
  }
  last_pool_ = nullptr;
}

bool BatchPad::propose_allocation(GstQuery* query) {
  accept_region_metas(query);
  // Upstream would take a frame past the limits from an allocator that aborts.
  const bool takes_them = stream_ && maker_->queues().takes_frames(*queue_);
  const Owned<GstAllocator> allocator =
      takes_them ? maker_->device().allocator() : make_allocator(nullptr);
  const int held = takes_them && stream_->format.on_device() ? most_held : FrameQueues::capacity;
  try {
    return propose_input_pool(query, allocator.get(), takes_them ? held : 1);
  } catch (const Error& error) {
    warn(error.what());  // An error would stop the other sources too.
    return false;
  }
}

void BatchPad::reset() {
  sink_.reset();
  stream_.reset();
  stream_id_.clear();
  refusal_.clear();
  last_warning_.clear();
  lost_frames_ = 0;
  knows_liveness_ = live_ = false;
  latency_ = next_time_ = 0;
  kinds_ = {};
  staging_.reset();
  staging_allocator_.reset();
  last_pool_ = nullptr;
}

}  // namespace zescale::gst
