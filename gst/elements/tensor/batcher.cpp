#include "gst/elements/tensor/batcher.hpp"

#include <algorithm>
#include <utility>

#include "gst/base/errors.hpp"
#include "gst/elements/tensor/regions.hpp"
#include "gst/memory/allocator.hpp"
#include "gst/memory/cuda_memory.hpp"
#include "gst/memory/dma_buf_caps.hpp"

namespace zescale::gst {
namespace {

// Each takes device memory and command lists of its own.
constexpr std::size_t most_batches_per_job = 256;
// A job's batches all leave together, and several jobs are in flight.
constexpr std::size_t most_output_per_job = std::size_t{16} << 20;
constexpr std::size_t most_input_per_job = std::size_t{128} << 20;

int frames_within(std::size_t bytes, const FrameSpec& frame, int most) {
  return static_cast<int>(
      std::min<std::size_t>(bytes / frame.format.frame_bytes(frame.size), most));
}

}  // namespace

Batcher::Batcher(GstElement* element)
    : BaseElement(element, add_sink_pad(element), true),
      source_pad_(gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src")),
      tensors_(element, source_pad_,
               {[this](GstBuffer* buffer) { return gst_pad_push(source_pad_, buffer); },
                [this](int frames) { count_frames(frames); },
                [element](GstPad*) { report_lost_input(element); }}) {
  connect_source_pad(source_pad_);
  gst_element_add_pad(element, source_pad_);
}

GstFlowReturn Batcher::configure(const Settings& settings) {
  settings_.reset();
  const TensorSpec spec(settings);
  const TensorShape& shape = spec.shape;
  tensors_.check(spec.normalisation);
  require_readable_modifier(sink().caps(), settings.tiled_input);
  input_ = tensor_input(sink().format(), settings);

  const Owned<GstCaps> caps = choose_caps(shape, settings);
  const bool cuda = is_cuda_caps(caps.get());
  const GstFlowReturn flow =
      shape != spec_.shape || cuda != gives_cuda_ ? submit(true) : GST_FLOW_OK;
  if (cuda && !gives_cuda_) {
    output().drain();
    cuda_context(source_pad_);
  }
  gives_cuda_ = cuda;
  spec_ = spec;
  const bool sent = send_caps(caps.get());
  const bool regions = shape.source != TensorSource::frames;
  set_frames_awaited(regions ? 0 : shape.batch - 1);

  // A GPU takes a batch in one launch. The CPU takes each frame while it is still in the cache.
  // So does a GPU that reads tiles where they lie.
  const int frames_per_job =
      !regions && input_.tiling == Tiling::linear && pins_memory(allocator())
          ? std::max(frames_within(most_input_per_job, input_.spec, shape.batch), 1)
          : 1;
  // Upstream's pool must have that many frames to spare.
  if (std::exchange(frames_per_job_, frames_per_job) < frames_per_job &&
      gst_pad_has_current_caps(sink_pad()) != FALSE) {
    gst_pad_push_event(sink_pad(), gst_event_new_reconfigure());
  }
  if (sent) settings_ = settings;
  return sent ? flow : GST_FLOW_FLUSHING;
}

Owned<GstCaps> Batcher::choose_caps(const TensorShape& shape, const Settings& settings) const {
  int over = 0;
  int under = 1;
  const bool has_rate = shape.source == TensorSource::frames &&
                        gst_util_fraction_multiply(input_.info.fps_n, input_.info.fps_d, 1,
                                                   shape.batch, &over, &under) != FALSE;
  return tensors_.choose_caps(shape, input_.cuda && settings.allows_cuda(), has_rate ? over : 0,
                              has_rate ? under : 1);
}

// False if it has to be done again, since a flushing pad keeps no event.
bool Batcher::send_caps(GstCaps* caps) {
  if (tensors_.has_caps(caps)) return true;
  output().drain();
  tensors_.require_wanted(caps);
  gst_pad_push_event(source_pad_, gst_event_new_caps(caps));
  return !is_flushing(source_pad_);
}

FrameGeometry Batcher::frame(const InputGeometry& source) const {
  return frame_geometry(input_, source, spec_.rendition, settings_.value());
}

// The open batch stays open, so a change of the input's size in the middle of it loses nothing.
GstFlowReturn Batcher::use_plan(const InputGeometry& source) {
  Plan plan = plan_for(input_, source, sink().crop().is_dynamic(GST_OBJECT(element())));
  // Regions move within a window that stays.
  plan.dynamic_crop = plan.dynamic_crop || spec_.shape.source != TensorSource::frames;
  plan.input_batch = frames_per_job_;
  add_output(plan, spec_.batch_of(frame(source).output));

  const GstFlowReturn flow = plan != plan_ ? submit(false) : GST_FLOW_OK;
  plan_ = std::move(plan);
  while (!prepare(plan_, settings_.value())) output().drain();
  return flow;
}

std::shared_ptr<Batch> Batcher::new_batch() {
  return gives_cuda_ ? tensors_.new_batch(spec_.shape, cuda_context(source_pad_))
                     : tensors_.new_batch(spec_.shape, allocator());
}

void Batcher::add_item(Batch& batch, GstBuffer* buffer, const Mapping& mapping, int region_id) {
  batch.add(item_fields(buffer, mapping, {region_id, 0, stream_id_.c_str()}), buffer->pts,
            buffer->duration);
  if (std::exchange(discont_, false)) batch.mark_discont();
}

// No batch is ever made again, so the input is taken for good, and draining is allowed.
GstFlowReturn Batcher::process(Input& input) {
  const Owned<GstBuffer> buffer = std::move(input.buffer);
  try {
    const Settings now = settings();
    if (const GstFlowReturn flow = now != settings_ ? configure(now) : GST_FLOW_OK;
        stops_stream(flow))
      return flow;
    const InputGeometry source = input_geometry(input_, now, buffer.get());
    sink().crop().observe(source, input.number);
    if (const GstFlowReturn flow = use_plan(source); stops_stream(flow)) return flow;
    discont_ = discont_ || GST_BUFFER_IS_DISCONT(buffer.get());
    return spec_.shape.source == TensorSource::frames ? add_frame(buffer.get(), source)
                                                      : add_regions(buffer.get(), source);
  } catch (...) {
    output().drain();  // Its error comes after the earlier batches.
    throw;
  }
}

GstFlowReturn Batcher::add_frame(GstBuffer* buffer, const InputGeometry& source) {
  std::unique_ptr<InputFrame> input = read(buffer, source);
  if (!input) return GST_FLOW_FLUSHING;
  if (!batch_) batch_ = new_batch();
  FrameGeometry geometry = frame(source);
  geometry.item.input = static_cast<int>(waiting_.frames.size());
  // The frame joins all three or none, since its place in the batch follows from the counts.
  waiting_.frames.reserve(frames_per_job_);
  waiting_.items.reserve(frames_per_job_);
  add_item(*batch_, buffer, geometry.mapping, whole_frame_id);
  waiting_.frames.push_back(std::move(input));
  waiting_.items.push_back(geometry.item);
  const bool full = batch_->full();
  const bool waits = !full && std::ssize(waiting_.frames) < frames_per_job_ && may_be_held(buffer);
  return waits ? GST_FLOW_OK : submit(full);
}

GstFlowReturn Batcher::submit(bool last) {
  if (!batch_ || batch_->count() == 0 || (waiting_.frames.empty() && !last)) return GST_FLOW_OK;
  auto work = std::make_unique<TensorWork>(tensors_, last);
  const std::shared_ptr<Batch> batch = last ? std::exchange(batch_, nullptr) : batch_;
  Waiting waiting = std::exchange(waiting_, {});
  for (auto& frame : waiting.frames)
    work->add_input(std::move(frame), std::make_shared<FrameOrigin>());
  work->add_target(batch, std::move(waiting.items));
  return run(std::move(work));
}

GstFlowReturn Batcher::run(std::unique_ptr<Delivery> work) {
  Input none;
  return output().run(std::move(work), none);
}

GstFlowReturn Batcher::add_regions(GstBuffer* buffer, const InputGeometry& source) {
  check_buffer(buffer, input_, source.size);
  const Settings& settings = settings_.value();
  const TensorShape& shape = spec_.shape;
  const auto [regions, warning] = parts_of(buffer, source.window, settings, shape.size);
  const bool repeats =
      std::exchange(last_warning_, warning) == warning && !settings.regions.empty();
  if (!warning.empty() && !repeats) post_warning(element(), warning);
  if (regions.empty()) return send_gap(buffer);

  const std::size_t batches_per_job = std::clamp<std::size_t>(
      most_output_per_job / (shape.item_bytes() * shape.batch), 1, most_batches_per_job);
  const auto origin = std::make_shared<FrameOrigin>();
  GstFlowReturn flow = GST_FLOW_OK;
  for (auto next = regions.begin(); next != regions.end() && !stops_stream(flow);) {
    std::unique_ptr<InputFrame> input = read(buffer, source);
    if (!input) return GST_FLOW_FLUSHING;
    auto work = std::make_unique<TensorWork>(tensors_, true);
    work->add_input(std::move(input), origin, next == regions.begin());
    while (next != regions.end() && work->batches() < batches_per_job) {
      const std::shared_ptr<Batch> batch = new_batch();
      std::vector<Item> items;
      for (; next != regions.end() && !batch->full(); ++next) {
        InputGeometry part = source;
        part.window = next->rect;
        const FrameGeometry geometry = frame(part);
        items.push_back(geometry.item);
        add_item(*batch, buffer, geometry.mapping, next->id);
      }
      work->add_target(batch, std::move(items));
    }
    flow = run(std::move(work));
  }
  return flow;
}

GstFlowReturn Batcher::send_gap(const GstBuffer* buffer) {
  if (const GstFlowReturn flow = output().earlier_flow(); flow != GST_FLOW_OK) return flow;
  count_frames(1);
  const GstClockTime time = GST_BUFFER_PTS_IS_VALID(buffer) ? buffer->pts : sink().segment().start;
  if (gst_pad_push_event(source_pad_, gst_event_new_gap(time, buffer->duration)) != FALSE) {
    return GST_FLOW_OK;
  }
  return gst_pad_is_linked(source_pad_) != FALSE ? GST_FLOW_OK : GST_FLOW_NOT_LINKED;
}

// Whether the open batch would be out of place after the event.
bool Batcher::ends_batch(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_SEGMENT: {
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(event, &segment);
      return gst_segment_is_equal(segment, &sink().segment()) == FALSE;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
      return true;
    default:
      return false;
  }
}

void Batcher::before_drain(GstEvent* event) {
  // After a query, upstream may be about to wait for its buffers.
  if (event == nullptr || GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    submit(false);
  } else if (ends_batch(event)) {
    if (!output().is_stopped()) submit(true);
    waiting_ = {};
    batch_.reset();
  }
}

bool Batcher::handle_sink_event(Owned<GstEvent> event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START) stream_id_ = stream_id_of(event.get());
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS)
    return gst_pad_push_event(source_pad_, event.release()) != FALSE;

  set_input(caps_of(event.get()));
  const Settings now = settings();
  configure(now);
  // Opened now, so that upstream's pool can be sized for the frames in flight.
  if (settings_) use_plan(input_geometry(input_, now, nullptr));
  return true;
}

bool Batcher::handle_sink_query(GstQuery* query) {
  if (answer_input_query(query, element(), properties())) return true;
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) {
    return gst_pad_query_default(sink_pad(), GST_OBJECT(element()), query) != FALSE;
  }
  accept_region_metas(query);
  // One job's frames are needed; those of the jobs in flight only help, and may be very many.
  constexpr int most_helpful = 32;
  if (!settings_) return false;
  const int in_flight = frames_within(most_input_per_job, input_.spec,
                                      std::min(frames_per_job_ * (depth() - 1), most_helpful));
  return propose_input_pool(query, allocator(), frames_per_job_ + in_flight);
}

bool Batcher::handle_source_query(GstPad* pad, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    TensorOutput::answer_caps_query(query, properties());
    return true;
  }
  return BaseElement::handle_source_query(pad, query);
}

void Batcher::reset() {
  waiting_ = {};
  batch_.reset();
  tensors_.reset();
  stream_id_.clear();
  last_warning_.clear();
  settings_.reset();
  frames_per_job_ = 1;
  gives_cuda_ = discont_ = false;
}

}  // namespace zescale::gst
