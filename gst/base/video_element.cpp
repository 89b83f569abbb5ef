#include "gst/base/video_element.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "gst/base/errors.hpp"
#include "gst/memory/cuda_memory.hpp"
#include "gst/meta/metas.hpp"

namespace zescale::gst {
namespace {

// One pad's part of a frame: a picture to make, the input to pass on, or neither.
struct Part {
  SourcePadRef pad;
  std::optional<FrameGeometry> geometry{};
  int output = 0;  // In the plan.
  std::unique_ptr<OutputFrame> frame{};
  bool passes = false;
};

// Which flow speaks for the element: any failure, else any success, else the end of the stream.
// GstFlowCombiner would remember a pad's failure after that pad has recovered.
int weight(GstFlowReturn flow) {
  if (flow == GST_FLOW_NOT_LINKED) return 0;
  if (flow == GST_FLOW_EOS) return 1;
  if (flow >= GST_FLOW_OK) return 2;
  return flow == GST_FLOW_FLUSHING ? 3 : 4;
}

struct VideoWork final : Delivery {
  VideoWork(BaseElement& owner, bool allow) : element(owner), allow_not_linked(allow) {}

  void bind_targets() override {
    auto target = job.targets.begin();
    for (const Part& part : parts) {
      if (part.frame) (target++)->frame = part.frame->bind();
    }
  }

  SourceFrame map_input(std::size_t /*index*/) override { return source->map(); }

  TargetFrame map_target(std::size_t index) override {
    const auto is_it = [&](const Part& part) { return part.frame && index-- == 0; };
    return std::ranges::find_if(parts, is_it)->frame->map();
  }

  bool enqueue(Session& session) override {
    if (!input_stream) return false;
    std::vector<std::shared_ptr<void>> streams{input_stream};
    for (const Part& part : parts) {
      if (part.frame && !streams.emplace_back(cuda_stream_of(part.frame->buffer()))) return false;
    }
    bind_targets();
    if (!session.enqueue(job, std::move(streams))) return false;
    mark_in_use(input.buffer.get());
    return true;
  }

  GstFlowReturn deliver() override {
    source.reset();
    const auto has_frame = [](const Part& part) { return part.frame || part.passes; };
    const int counted = is_new && std::ranges::any_of(parts, has_frame) ? 1 : 0;
    element.count_frames(counted);
    GstFlowReturn flow = GST_FLOW_NOT_LINKED;
    for (Part& part : parts) {
      if (part.pad->has_delivered(input.number)) {
        flow = std::ranges::max(flow, GST_FLOW_OK, {}, weight);
        continue;
      }
      const GstFlowReturn pushed = part.pad->deliver(output_of(part), input);
      if (pushed == flow_again && !stops_stream(flow)) {
        if (&part == &parts.front() || flow == GST_FLOW_NOT_LINKED) element.count_frames(-counted);
        return flow_again;
      }
      flow = std::ranges::max(flow, pushed, {}, weight);
    }
    return flow == GST_FLOW_NOT_LINKED && allow_not_linked ? GST_FLOW_OK : flow;
  }

  Owned<GstBuffer> output_of(Part& part) {
    if (part.frame) return part.frame->finish(element.threads());
    if (!part.passes) return nullptr;
    // Downstream would copy a frame that is still held here, in order to write to it.
    const bool keeps = &part != &parts.back() || part.pad->may_refuse();
    Owned<GstBuffer> buffer = keeps ? share(input.buffer.get()) : std::move(input.buffer);
    return part.geometry ? without_crop_meta(std::move(buffer)) : std::move(buffer);
  }

  BaseElement& element;
  bool allow_not_linked;
  bool is_new = true;  // No pad has had this frame.
  std::unique_ptr<InputFrame> source;
  std::shared_ptr<void> input_stream;  // Set if the input may go before the job is done.
  std::vector<Part> parts;
};

}  // namespace

OutputMemory VideoElement::memory_for(const SourcePad& pad, bool has_work) {
  // The context comes first, since it decides on the device.
  gpu::SharedContext context = pad.gives_cuda() ? cuda_context(pad.pad()) : gpu::SharedContext{};
  return {allocator(has_work), std::move(context), [this] { return exporter(); },
          sink().format().tiling != Tiling::linear};
}

bool VideoElement::open_stream(const SourcePads& pads, const Settings& settings) {
  const VideoFormat& format = sink().format();
  Plan plan;
  if (format.mappable) {
    const InputGeometry source = input_geometry(format, settings, nullptr);
    plan = plan_for(format, source, sink().crop().is_dynamic(GST_OBJECT(element())));
    plan.packing = format.packing();
    for (const SourcePadRef& pad : pads) {
      if (!pad->is_running() || pad->only_passes()) continue;
      if (pad->gives_cuda()) cuda_context(pad->pad());
      if (pad->gives_dma_bufs()) exporter();
      if (pad->passthrough() && !plan.dynamic_crop) continue;
      add_output(plan, pad->frame(format, source));
    }
  }
  if (plan.outputs.empty()) close_streams();
  return !plan.outputs.empty() && prepare(plan, settings);
}

GstFlowReturn VideoElement::scale(Input& input, SourcePads pads, const Settings& settings) {
  auto work = std::make_unique<VideoWork>(*this, settings.allow_not_linked);
  for (const SourcePadRef& pad : pads) {
    if (pad->is_running()) pad->remember_size();
  }
  if (pads.size() == 1 && pads[0]->is_running() && pads[0]->only_passes()) {
    work->parts.push_back({.pad = std::move(pads[0]), .passes = true});
    return output().run(std::move(work), input);
  }

  GstBuffer* buffer = input.buffer.get();
  const VideoFormat& format = sink().format();
  const InputGeometry source = input_geometry(format, settings, buffer);
  sink().crop().observe(source, input.number);
  Plan plan = plan_for(format, source, sink().crop().is_dynamic(GST_OBJECT(element())));
  plan.packing = format.packing();
  bool computes = false;
  for (SourcePadRef& pad : pads) {
    Part& part = work->parts.emplace_back(Part{std::move(pad)});
    work->is_new = work->is_new && !part.pad->has_delivered(input.number);
    if (!part.pad->is_running()) continue;
    const FrameGeometry& geometry = part.geometry.emplace(part.pad->frame(format, source));
    part.passes = geometry.changes_nothing &&
                  (format.cuda || part.pad->takes_padding() || has_default_layout(buffer, format));
    computes = computes || !part.passes;
    // Under a dynamic crop the next frame may have work, which should not need another plan.
    if (part.passes && !plan.dynamic_crop) continue;
    part.output = static_cast<int>(plan.outputs.size());
    add_output(plan, geometry);
  }
  if (!computes) {
    check_buffer(buffer, format, source.size);
    return output().run(std::move(work), input);
  }

  if (!prepare(plan, settings)) return flow_again;
  if (format.cuda && !awaits_upload(buffer)) work->input_stream = cuda_stream_of(buffer);
  work->source = read(buffer, source, true);
  if (!work->source) return GST_FLOW_FLUSHING;
  work->job.inputs = {work->source->planes()};
  work->synchronous = std::ranges::none_of(
      work->parts, [](const Part& part) { return gst_pad_is_linked(part.pad->pad()) != FALSE; });
  for (Part& part : work->parts) {
    if (!part.geometry || part.passes || part.pad->has_delivered(input.number)) continue;
    part.frame = part.pad->acquire(buffer, format, *part.geometry, memory_for(*part.pad.pad));
    if (!part.frame) continue;
    work->job.targets.push_back(
        {.output = part.output, .frame = {}, .items = {part.geometry->item}});
  }
  return output().run(std::move(work), input);
}

void VideoElement::with_retries(const std::function<void()>& negotiate) {
  constexpr int retries = 3;
  for (int retry = 0; retry < retries; ++retry) {
    try {
      return negotiate();
    } catch (const NegotiationError& refusal) {
      GST_DEBUG("%s", refusal.what());
    }
  }
  negotiate();
}

}  // namespace zescale::gst
