#include "gst/base/source_pad.hpp"

#include <utility>

#include "gst/base/errors.hpp"
#include "gst/memory/cuda_memory.hpp"
#include "gst/memory/dma_buf_caps.hpp"
#include "gst/memory/dma_buf_input.hpp"
#include "gst/memory/dma_buf_output.hpp"
#include "gst/meta/metas.hpp"

namespace zescale::gst {
namespace {

// Unlike an accept-caps query, a caps query goes past the next element.
bool caps_are_unwanted(GstPad* pad) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  if (!caps) return false;
  const Owned<GstCaps> wanted(gst_pad_peer_query_caps(pad, caps.get()));
  return gst_caps_is_empty(wanted.get()) != FALSE;
}

}  // namespace

SourcePad::SourcePad(GstPad* pad, bool is_only_pad) : pad_(pad), is_only_pad_(is_only_pad) {
  const auto linked = +[](GstPad*, GstPad*, SourcePad* self) { self->relinked_ = true; };
  g_signal_connect(pad, "linked", G_CALLBACK(linked), this);
}

Owned<GstEvent> SourcePad::filter_upstream_event(Owned<GstEvent> event) {
  const std::lock_guard lock(mapping_mutex_);
  return mapping_ ? map_navigation(std::move(event), *mapping_) : std::move(event);
}

bool SourcePad::downstream_changed() const {
  return relinked_ || gst_pad_needs_reconfigure(pad_) != FALSE;
}

// Most changes leave the caps as they are, and should cost no queries and no new pools.
bool SourcePad::follow(const Settings& settings) {
  stale_ = stale_ || caps() == nullptr || settings.frames_in_flight != settings_.frames_in_flight ||
           settings.deinterlace != settings_.deinterlace;
  const bool changed = settings != settings_;
  if (changed) settings_ = settings;
  if (changed && !stale_) {
    try {
      Negotiated output =
          negotiate_output(input_caps_.get(), offered_.get(), settings, allowed_, kept());
      stale_ = output.passthrough != passthrough() ||
               gst_caps_is_equal(output.caps.get(), caps()) == FALSE;
      if (!stale_) output_ = std::move(output);
    } catch (const Error&) {
      stale_ = true;  // Downstream may offer more by now. If not, negotiating reports the error.
    }
  }
  return stale_ || downstream_changed();
}

void SourcePad::choose_caps(GstCaps* input, Owned<GstCaps> offered) {
  output_ = {};
  stale_ = relinked_ = false;
  input_caps_ = share(input);
  allowed_ = {.makes_cuda = peer_names_cuda(pad_), .passes_dma_bufs = is_only_pad_};
  offered_ = allowed_.makes_cuda || is_only_pad_
                 ? std::move(offered)
                 : filtered(with_dma_buf_outputs(plain_video_caps(false)), offered.get());
  if (gst_caps_is_empty(offered_.get()) != FALSE) {
    require_readable_modifier(input, settings_.tiled_input);
    refuse_for_downstream(pad_, outputs_for(input, settings_).get(), input);
  }
  output_ = negotiate_output(input, offered_.get(), settings_, allowed_, kept());
  GST_DEBUG_OBJECT(pad_, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT "%s", input, caps(),
                   passthrough() ? ", passing through" : "");
  if (!passthrough()) return;
  const Owned<GstCaps> current(gst_pad_get_current_caps(pad_));
  if (current && gst_caps_is_equal(current.get(), caps()) == FALSE) untried_caps_ = true;
  pool_.reset();
  const std::lock_guard lock(mapping_mutex_);
  mapping_.reset();
}

const KeptSize* SourcePad::kept() const {
  return settings_.keep_size && last_size_ ? &*last_size_ : nullptr;
}

void SourcePad::remember_size() {
  if (kept() == nullptr) last_size_ = output_.size;
}

FrameGeometry SourcePad::frame(const VideoFormat& input, const InputGeometry& source) {
  const FrameGeometry geometry = frame_geometry(input, source, output_.rendition, settings_);
  const std::lock_guard lock(mapping_mutex_);
  mapping_ = geometry.mapping;
  return geometry;
}

std::unique_ptr<OutputFrame> SourcePad::acquire(GstBuffer* buffer, const VideoFormat& input,
                                                const FrameGeometry& geometry,
                                                const OutputMemory& memory) {
  if (!pool_.decided()) {
    // In passthrough, downstream's pool is upstream's to use.
    const Owned<GstQuery> unanswered(gst_query_new_allocation(caps(), TRUE));
    pool_.decide(unanswered.get(), memory, 1);
  }
  if (gives_cuda()) pool_.share_stream(buffer, memory.cuda_context);
  Owned<GstBuffer> output = pool_.acquire();
  if (!output) return nullptr;
  if (is_exported(output.get()) &&
      !await_consumers(output.get(), [this] { return pool_.is_flushing(); })) {
    return nullptr;
  }
  const VideoFormat& format = output_.rendition.format;
  carry_over(buffer, input, output.get(), format, geometry);
  return std::make_unique<OutputFrame>(std::move(output), format, geometry.host_steps, staging_,
                                       memory.allocator);
}

// Like a queue's, frames in flight keep their caps while downstream takes them. A new peer has
// never agreed to them.
GstFlowReturn SourcePad::deliver(Owned<GstBuffer> buffer, const Input& input) {
  const bool has_frame = buffer != nullptr;
  if (relinked_ && input.buffer) return flow_again;
  const GstFlowReturn flow = push(std::move(buffer));
  if (flow == GST_FLOW_OK) untried_caps_ = false;
  // A capsfilter refuses by its new caps before it has asked upstream to reconfigure.
  if (flow == GST_FLOW_NOT_NEGOTIATED && caps_are_unwanted(pad_)) gst_pad_mark_reconfigure(pad_);
  // A branch that is taken away refuses the frame, or has shut down its pool.
  const bool refused =
      flow == GST_FLOW_NOT_NEGOTIATED || (flow == GST_FLOW_FLUSHING && !is_flushing(pad_));
  if (refused && downstream_changed() && input.buffer) return flow_again;
  if (has_frame) delivered_ = input.number;
  return flow;
}

GstFlowReturn SourcePad::push(Owned<GstBuffer> buffer) {
  if (buffer) return gst_pad_push(pad_, buffer.release());
  return gst_pad_is_linked(pad_) != FALSE ? GST_FLOW_FLUSHING : GST_FLOW_NOT_LINKED;
}

void SourcePad::reset() {
  pool_.reset();
  staging_.reset();
  output_ = {};
  input_caps_.reset();
  offered_.reset();
  upstream_may_pad = relinked_ = untried_caps_ = false;
  const std::lock_guard lock(mapping_mutex_);
  mapping_.reset();
}

}  // namespace zescale::gst
