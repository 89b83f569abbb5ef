#include "gst/scaler.hpp"

#include <utility>

#include "gst/errors.hpp"
#include "gst/frames.hpp"
#include "gst/metas.hpp"

namespace zescale::gst {
namespace {

struct ScaleWork final : Work {
  ScaleWork(Engine& counter, GstPad* source_pad) : engine(counter), pad(source_pad) {}

  GstFlowReturn deliver() override {
    input.reset();
    if (!output) return GST_FLOW_OK;
    Owned<GstBuffer> buffer = output->finish();
    engine.count_frame();
    return gst_pad_push(pad, buffer.release());
  }

  Engine& engine;
  GstPad* pad;
  std::optional<InputFrame> input;
  std::optional<OutputFrame> output;
};

bool follows_tags(const Settings& settings) {
  return settings.direction == GST_VIDEO_ORIENTATION_AUTO;
}

}  // namespace

Scaler::Scaler(GstBaseTransform* transform)
    : transform_(transform), engine_(GST_ELEMENT(transform), transform->srcpad) {}

void Scaler::set_active(bool active) {
  pool_.set_flushing(!active);
  if (active) {
    engine_.stop_flush();
  } else {
    engine_.start_flush();
  }
}

void Scaler::stop() {
  engine_.stop();
  pool_.reset();
  input_staging_.reset();
  output_staging_.reset();
  agreement_.reset();
  tags_ = {};
  motion_ = {};
  discont_ = upstream_may_pad_ = false;
  const std::lock_guard lock(mapping_mutex_);
  mapping_.reset();
}

Owned<GstEvent> Scaler::filter_downstream_event(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_FLUSH_START) pool_.set_flushing(true);
  engine_.before_event(event.get());
  if (type == GST_EVENT_FLUSH_STOP) {
    pool_.set_flushing(false);
    discont_ = false;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get())) return event;
  return tags_.filter(std::move(event), follows_tags(properties_.snapshot()));
}

Owned<GstEvent> Scaler::filter_upstream_event(Owned<GstEvent> event) {
  const std::lock_guard lock(mapping_mutex_);
  return mapping_ ? map_navigation(std::move(event), *mapping_) : std::move(event);
}

Owned<GstCaps> Scaler::negotiate(GstCaps* input, Owned<GstCaps> offered) {
  // A downstream resize arrives with a buffer, not an event, so nothing has drained yet.
  engine_.drain();
  const std::optional<Agreement> old = std::exchange(agreement_, std::nullopt);
  settings_ = tags_.resolve(properties_.snapshot());
  // With no peer, the base class offers only the input's caps.
  if (gst_pad_is_linked(transform_->srcpad) == FALSE)
    offered = transform_video_caps(input, nullptr);
  Negotiated output = negotiate_output(input, offered.get(), settings_);
  const bool passthrough = output.passthrough;
  GST_DEBUG_OBJECT(transform_, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT "%s", input,
                   output.caps.get(), passthrough ? ", passing through" : "");
  if (settings_.backend != BackendChoice::automatic) engine_.select(settings_);

  const Agreement& agreed = agreement_.emplace(Agreement{
      share(input), std::move(offered), parse_video_caps(input, "input"), std::move(output)});
  const GstVideoInfo& info = agreed.input.info;
  frame_duration_ =
      info.fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : 0;
  if (passthrough) {
    engine_.close_stream();
    pool_.reset();
    const Size size = agreed.input.size();
    publish({size, size, {whole(size), whole(size)}, {}});
  } else {
    // Opened now, so that the pools can be sized for the frames in flight.
    const Source source = source_of(agreed.input, settings_, nullptr);
    prepare(agreed.input, source,
            frame_picture(agreed.input, source, agreed.output.rendition, settings_),
            motion_.was_moving() || crop_is_controlled(GST_OBJECT(transform_)));
  }
  gst_base_transform_set_passthrough(transform_, static_cast<gboolean>(passthrough));
  // Upstream's buffers come from downstream's pool in passthrough, and from ours otherwise.
  if (old && old->output.passthrough != passthrough)
    gst_base_transform_reconfigure_sink(transform_);
  return share(agreed.output.caps.get());
}

void Scaler::decide_allocation(GstQuery* query) {
  pool_.decide(query, engine_.allocator(), engine_.depth());
  // Otherwise the base class would take the pool for its own, and deactivate it at will.
  while (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_remove_nth_allocation_pool(query, 0);
}

bool Scaler::propose_allocation(GstQuery* decided, GstQuery* query) {
  upstream_may_pad_ = gst_base_transform_is_passthrough(transform_) == FALSE;
  if (!upstream_may_pad_) return gst_pad_peer_query(transform_->srcpad, query) != FALSE;
  if (decided != nullptr) propose_carried_metas(decided, query);
  return propose_input_pool(query, engine_.allocator(), engine_.depth());
}

void Scaler::before_frame(GstBuffer* buffer) {
  sync_controlled_properties(GST_OBJECT(transform_), transform_->segment, buffer);
  const Settings properties = properties_.snapshot();
  if (Owned<GstEvent> tags = tags_.correction(follows_tags(properties))) {
    engine_.drain();
    gst_pad_push_event(transform_->srcpad, tags.release());
  }
  const Settings settings = tags_.resolve(properties);
  if (settings == settings_) return;
  if (!keeps_agreement(settings)) gst_base_transform_reconfigure_src(transform_);
  settings_ = settings;
}

// Most changes leave the caps as they are, and should cost no queries and no new pools.
bool Scaler::keeps_agreement(const Settings& settings) {
  if (!agreement_ || settings.frames_in_flight != settings_.frames_in_flight) return false;
  try {
    Negotiated output =
        negotiate_output(agreement_->input_caps.get(), agreement_->offered.get(), settings);
    if (output.passthrough != agreement_->output.passthrough ||
        gst_caps_is_equal(output.caps.get(), agreement_->output.caps.get()) == FALSE) {
      return false;
    }
    agreement_->output = std::move(output);
    return true;
  } catch (const Error&) {
    return false;  // Downstream may offer more by now. If not, negotiating reports the error.
  }
}

GstFlowReturn Scaler::process(Owned<GstBuffer> buffer) {
  if (!agreement_) return GST_FLOW_NOT_NEGOTIATED;
  if (std::exchange(discont_, false) && !GST_BUFFER_IS_DISCONT(buffer.get())) {
    buffer.reset(gst_buffer_make_writable(buffer.release()));
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  }
  const VideoFormat& input = agreement_->input;
  if (!input.mappable) return pass_on(std::move(buffer));

  const Source source = source_of(input, settings_, buffer.get());
  const Framing framing = frame_picture(input, source, agreement_->output.rendition, settings_);
  if (framing.changes_nothing && (!upstream_may_pad_ || has_default_layout(buffer.get(), input))) {
    check_buffer(buffer.get(), input, source.size);
    publish(framing.mapping);
    return pass_on(without_crop_meta(std::move(buffer)));
  }
  prepare(input, source, framing,
          motion_.moving(source, crop_is_controlled(GST_OBJECT(transform_))));
  return scale(std::move(buffer), source, framing, *agreement_);
}

void Scaler::prepare(const VideoFormat& input, const Source& source, const Framing& framing,
                     bool moving) {
  Plan plan = plan_for(input, source, moving);
  add_output(plan, framing.output);
  engine_.prepare(plan, settings_);
  publish(framing.mapping);
}

void Scaler::publish(const Mapping& mapping) {
  const std::lock_guard lock(mapping_mutex_);
  mapping_ = mapping;
}

GstFlowReturn Scaler::pass_on(Owned<GstBuffer> buffer) {
  if (const GstFlowReturn flow = engine_.take_flow(); flow != GST_FLOW_OK) return flow;
  engine_.count_frame();
  return gst_pad_push(transform_->srcpad, buffer.release());
}

GstFlowReturn Scaler::scale(Owned<GstBuffer> buffer, const Source& source, const Framing& framing,
                            const Agreement& agreed) {
  GstAllocator* allocator = engine_.allocator();
  if (!pool_.decided()) {
    // In passthrough, downstream's pool is upstream's to use.
    const Owned<GstQuery> unanswered(gst_query_new_allocation(agreed.output.caps.get(), TRUE));
    pool_.decide(unanswered.get(), allocator, engine_.depth());
  }
  auto work = std::make_unique<ScaleWork>(engine_, transform_->srcpad);
  const InputFrame& input = work->input.emplace(share(buffer.get()), agreed.input, source.size,
                                                input_staging_, allocator);
  Owned<GstBuffer> result = pool_.acquire();
  if (!result) return GST_FLOW_FLUSHING;
  const VideoFormat& format = agreed.output.rendition.format;
  carry_over(buffer.get(), agreed.input, result.get(), format, framing);
  buffer.reset();
  const OutputFrame& output =
      work->output.emplace(std::move(result), format, output_staging_, allocator);

  work->job.inputs = {input.planes()};
  work->job.targets.push_back({.frame = output.planes(), .items = {framing.item}});
  return engine_.run(std::move(work));
}

}  // namespace zescale::gst
