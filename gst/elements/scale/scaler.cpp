#include "gst/elements/scale/scaler.hpp"

#include <utility>

#include "gst/base/errors.hpp"
#include "gst/elements/scale/converter_pair.hpp"
#include "gst/memory/dma_buf_caps.hpp"
#include "gst/meta/metas.hpp"

namespace zescale::gst {

Scaler::Scaler(GstBaseTransform* transform, const GstBaseTransformClass& parent)
    : VideoElement(GST_ELEMENT(transform), transform->sinkpad, false),
      transform_(transform),
      parent_(parent),
      source_(transform->srcpad, true) {}

SourcePads Scaler::source_pads() {
  SourcePads pads;
  pads.emplace_back(source_);
  return pads;
}

GstFlowReturn Scaler::process(Input& input) {
  const Settings now = settings();
  for (const std::string& substitution : now.converter.substitutions) {
    if (logged_.insert(substitution).second)
      GST_WARNING_OBJECT(element(), "%s", substitution.c_str());
  }
  if (source_.follow(now)) {
    if (!output().is_idle()) return flow_again;
    if (gst_pad_has_current_caps(sink_pad()) == FALSE) return GST_FLOW_NOT_NEGOTIATED;
    // gst_base_transform_reconfigure() takes the sink pad's stream lock, which the output thread
    // cannot have. An empty buffer makes the base class negotiate without it.
    try {
      negotiate([this] {
        gst_base_transform_reconfigure_src(transform_);
        return show_to_base(gst_buffer_new()) == GST_FLOW_OK;
      });
    } catch (const Error&) {
      return report_exception(true);
    }
  }
  if (input.number > last_on_time_) {
    if (const GstFlowReturn flow = check_lateness(input); flow != GST_FLOW_OK) return flow;
  }
  return scale(input, source_pads(), source_.settings());
}

GstFlowReturn Scaler::show_to_base(GstBuffer* buffer) {
  const GstFlowReturn flow = parent_.submit_input_buffer(transform_, FALSE, buffer);
  gst_clear_buffer(&transform_->queued_buf);
  return flow;
}

// The base class's own DISCONT state is of no use: it clears only when that pushes a buffer.
GstFlowReturn Scaler::check_lateness(Input& input) {
  const GstFlowReturn flow = show_to_base(gst_buffer_ref(input.buffer.get()));
  // It has met a change of downstream that came just now.
  if (flow == GST_FLOW_NOT_NEGOTIATED) return flow_again;
  if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED) discont_ = true;
  if (flow != GST_FLOW_OK) return flow;
  last_on_time_ = input.number;
  if (std::exchange(discont_, false) && !GST_BUFFER_IS_DISCONT(input.buffer.get())) {
    input.buffer.reset(gst_buffer_make_writable(input.buffer.release()));
    GST_BUFFER_FLAG_SET(input.buffer.get(), GST_BUFFER_FLAG_DISCONT);
  }
  // For position queries, which the base class answers.
  const GstBuffer* buffer = input.buffer.get();
  if (transform_->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID(buffer)) {
    transform_->segment.position =
        buffer->pts + (GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0);
  }
  return GST_FLOW_OK;
}

void Scaler::negotiate(const std::function<bool()>& attempt) {
  with_retries([&] {
    failure_ = nullptr;
    if (attempt()) return;
    if (failure_) std::rethrow_exception(failure_);
    // The base class found no caps to choose from, or had those that were chosen refused.
    const Owned<GstCaps> offered =
        query_downstream(source_.pad(), sink().caps(), source_.settings());
    source_.choose_caps(sink().caps(), share(offered.get()));
    refuse_for_downstream(source_.pad(), source_.caps());
  });
}

GstCaps* Scaler::fixate_caps(GstCaps* input, Owned<GstCaps> offered) noexcept {
  if (!output().is_idle()) return gst_caps_new_empty();  // process() comes back to it.
  try {
    set_input(input);  // After refused caps, the base class goes back to the last good ones.
    const bool had_caps = source_.caps() != nullptr;
    const bool was_passthrough = source_.passthrough();
    source_.follow(settings());
    // With no peer, the base class offers only the input's caps.
    if (gst_pad_is_linked(source_.pad()) == FALSE) {
      offered = outputs_for(sink().caps(), source_.settings());
    }
    if (source_.settings().converter.in_use) {
      offered = leave_work_to_next(element(), sink().caps(), std::move(offered));
    }
    source_.choose_caps(sink().caps(), std::move(offered));
    const bool passthrough = source_.passthrough();
    if (passthrough) close_streams();
    gst_base_transform_set_passthrough(transform_, static_cast<gboolean>(passthrough));
    // Upstream's buffers come from downstream's pool in passthrough, and from ours otherwise.
    if (had_caps && was_passthrough != passthrough) gst_base_transform_reconfigure_sink(transform_);
    return gst_caps_ref(source_.caps());
  } catch (...) {
    failure_ = std::current_exception();
    return gst_caps_new_empty();
  }
}

bool Scaler::decide_allocation(GstQuery* query) noexcept {
  try {
    open_stream(source_pads(), source_.settings());
    source_.pool().decide(query, memory_for(source_), depth());
  } catch (...) {
    failure_ = std::current_exception();
    return false;
  }
  // Otherwise the base class would take the pool for its own, and deactivate it at will.
  while (gst_query_get_n_allocation_pools(query) > 0) {
    gst_query_remove_nth_allocation_pool(query, 0);
  }
  return true;
}

bool Scaler::propose_allocation(GstQuery* decided, GstQuery* query) {
  source_.upstream_may_pad = gst_base_transform_is_passthrough(transform_) == FALSE;
  if (!source_.upstream_may_pad) return gst_pad_peer_query(source_.pad(), query) != FALSE;
  if (decided != nullptr) propose_carried_metas(decided, query);
  return propose_input_pool(query, allocator(), depth());
}

bool Scaler::handle_sink_event(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) discont_ = false;
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS) {
    return parent_.sink_event(transform_, event.release()) != FALSE;
  }
  set_input(caps_of(event.get()));
  source_.follow(settings());
  negotiate([&] { return parent_.sink_event(transform_, gst_event_ref(event.get())) != FALSE; });
  return true;
}

bool Scaler::handle_sink_query(GstQuery* query) {
  if (parent_.query(transform_, GST_PAD_SINK, query) == FALSE) return false;
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return true;
  // A capsfilter applies its caps both before and after it asks its peer. If they change in between
  // it answers with none, which would stop the source.
  GstCaps* answer = nullptr;
  gst_query_parse_caps_result(query, &answer);
  if (gst_caps_is_empty(answer) != FALSE) parent_.query(transform_, GST_PAD_SINK, query);
  if (!properties().converter.in_use) order_offer(query);
  return true;
}

// The base class puts downstream's own caps first, in the hope of passing frames through.
void Scaler::order_offer(GstQuery* query) const {
  GstCaps* answer = nullptr;
  gst_query_parse_caps_result(query, &answer);
  Owned<GstCaps> offer = share(answer);
  if (properties().shapes_picture()) {
    // Downstream's format still saves a conversion, but its size is not that of the source.
    offer = at_any_size(offer.get());
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    if (filter != nullptr) offer = filtered(share(filter), offer.get());
  } else {
    // DMA-BUFs keep their place where they can go straight through.
    const Owned<GstCaps> dma_bufs(gst_caps_from_string("video/x-raw(memory:DMABuf)"));
    const Owned<GstCaps> passable(gst_pad_peer_query_caps(transform_->srcpad, dma_bufs.get()));
    if (gst_caps_is_empty(passable.get()) == FALSE) return;
  }
  gst_query_set_caps_result(query, with_dma_bufs_last(offer).get());
}

bool Scaler::handle_source_event(GstPad* /*pad*/, Owned<GstEvent> event) {
  return parent_.src_event(transform_, source_.filter_upstream_event(std::move(event)).release()) !=
         FALSE;
}

bool Scaler::handle_source_query(GstPad* /*pad*/, GstQuery* query) {
  return parent_.query(transform_, GST_PAD_SRC, query) != FALSE;
}

void Scaler::reset() {
  source_.reset();
  source_.forget_size();
  discont_ = false;
}

}  // namespace zescale::gst
