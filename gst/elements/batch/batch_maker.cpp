#include "gst/elements/batch/batch_maker.hpp"

#include <algorithm>
#include <utility>

#include "core/mixed_stream.hpp"
#include "gst/base/errors.hpp"
#include "gst/base/stats.hpp"
#include "gst/elements/batch/batch_pad.hpp"
#include "gst/memory/allocator.hpp"
#include "gst/memory/cuda_memory.hpp"

namespace zescale::gst {
namespace {

using namespace std::chrono_literals;
using Step = FrameQueues::Step;

// Each job in flight has room on the device for its uploads.
constexpr std::size_t most_upload_per_job = std::size_t{128} << 20;
// A source may have fewer buffers than it says, or share them between pads.
constexpr auto longest_hold = 250ms;

bool has_sticky_event(GstPad* pad, GstEventType type) {
  return Owned<GstEvent>(gst_pad_get_sticky_event(pad, type, 0)) != nullptr;
}

}  // namespace

BatchMaker::BatchMaker(GstElement* element, GstPad* source_pad)
    : element_(element),
      source_pad_(source_pad),
      properties_(G_OBJECT(element),
                  [this] {
                    return make_stats(device_.session().stats(), frames_, device_.hdr_peak(), true);
                  }),
      sources_(element),
      timeline_(element),
      device_(element),
      tensors_(element, source_pad,
               {[source_pad](GstBuffer* buffer) { return gst_pad_push(source_pad, buffer); },
                [this](int frames) { frames_ += frames; },
                [](GstPad* pad) { BatchPad::of(pad).report_loss(); }}),
      // No batch is ever made again.
      output_(element, device_.session(), {}) {}

std::chrono::nanoseconds BatchMaker::timeout_of(const Settings& settings) {
  constexpr std::chrono::nanoseconds year = 24h * 365;
  return std::chrono::nanoseconds(std::min<std::uint64_t>(settings.batch_timeout, year.count()));
}

std::shared_ptr<const BatchConfig> BatchMaker::config() {
  std::unique_lock lock(config_mutex_);
  try {
    if (!latest_config_) {
      latest_config_ = std::make_shared<BatchConfig>(properties());
      last_refusal_.clear();
    }
    return latest_config_;
  } catch (const Error& error) {
    // Every pad meets it.
    const bool is_new = std::exchange(last_refusal_, error.what()) != error.what();
    lock.unlock();
    if (is_new) post_current_exception(element_);
    return nullptr;
  }
}

void BatchMaker::properties_changed() {
  {
    const std::lock_guard lock(config_mutex_);
    latest_config_.reset();
  }
  queues_.wake();
}

void BatchMaker::start() noexcept {
  frames_ = 0;
  awaits_pads_ = true;
  sources_.reset();
  device_.session().reset_stats();
  output_.stop();
  queues_.start();
  queues_.wake();
}

void BatchMaker::interrupt() noexcept {
  queues_.stop();
  output_.start_flush();
}

void BatchMaker::stop() noexcept {
  output_.stop();
  drop_batch();
  tensors_.reset();
  device_.close();
  config_.reset();
  gives_cuda_ = false;
  timeline_.reset();
  timeline_.set_sink_latency(0);
  seqnum_ = GST_SEQNUM_INVALID;
  const std::lock_guard lock(config_mutex_);
  last_refusal_.clear();
}

void BatchMaker::run() noexcept {
  std::vector<BatchFrame> taken;
  for (Step step = Step::changed; step != Step::stopped; taken.clear()) {
    const GstFlowReturn failure = guarded_flow(element_, [&] {
      // Frames that wait in a job grow old, and cannot be replaced.
      if (policy_ == BatchPolicy::latest && queues_.is_live()) output_.drain();
      step = queues_.next(open_batch(), taken);
      try {
        take_step(step, taken);
      } catch (...) {
        // An error comes after the earlier batches. A flushing pad refuses everything.
        output_.drain();
        if (!output_.is_flushing()) throw;
        drop_batch();
      }
      return GST_FLOW_OK;
    });
    if (failure != GST_FLOW_OK) note(failure);
  }
}

OpenBatch BatchMaker::open_batch() {
  awaits_pads_ = awaits_pads_ && !batch_ && sources_.are_starting();
  if (!batch_) return {shape_.batch, policy_, timeout_, awaits_pads_};
  return {.room = shape_.batch - batch_->count(),
          .policy = policy_,
          .timeout = timeout_,
          .has_live_item = has_live_item_,
          .first_arrival = first_arrival_,
          .release_at = waiting_.release_at};
}

void BatchMaker::take_step(Step step, std::vector<BatchFrame>& taken) {
  switch (step) {
    case Step::frames:
      add_frames(taken);
      break;
    case Step::timeout:
    case Step::release:
      submit(step == Step::timeout);
      break;
    case Step::silence:
      BatchPad::for_each(element_, &BatchPad::ask_if_live);
      break;
    case Step::flushed:
      end_flush();
      break;
    case Step::segment_done:
      end_segment();
      break;
    case Step::ended:
      end_stream();
      break;
    case Step::changed: {
      const Settings now = properties();
      policy_ = now.policy;
      timeout_ = timeout_of(now);
      if (!batch_) shape_.batch = std::min(now.batch_size, max_batch);
      break;
    }
    case Step::stopped:
      break;
  }
}

bool BatchMaker::add_frames(std::vector<BatchFrame>& frames) {
  if (queues_.is_live()) timeline_.note_live();
  for (BatchFrame& frame : frames) {
    if (frame.live) timeline_.note_live();  // Its pad may have gone.
    if (!add_frame(frame)) return false;
    frame = {};
  }
  // Frames that keep coming must not put the timeout off.
  if (batch_ && first_arrival_ + timeout_ <= SteadyClock::now() && queues_.is_live()) {
    return submit(true);
  }
  // A GPU takes a batch in one job. The CPU works while the batch fills.
  return on_gpu_ || submit(false);
}

bool BatchMaker::add_frame(BatchFrame& frame) {
  if (gst_object_has_active_control_bindings(GST_OBJECT(element_)) != FALSE &&
      GST_CLOCK_TIME_IS_VALID(frame.stream_time)) {
    gst_object_sync_values(GST_OBJECT(element_), frame.stream_time);
  }
  if (std::shared_ptr<const BatchConfig> now = config(); now != frame.config) {
    if (!now) return note(GST_FLOW_NOT_NEGOTIATED);
    frame.config = std::move(now);
    if (frame.input) BatchPad::of(frame.pad.get()).make_items_again(frame);
  }
  if (!frame.items.empty() && device_.is_outgrown_by(frame)) {
    output_.drain();
    device_.follow(frame, frame.config->settings, gives_cuda_);
    config_.reset();
  }
  if (frame.config != config_ && !configure(frame)) return false;
  if (frame.items.empty()) send_gap(frame);

  const GstClockTime time = std::max(timeline_.time_of(frame), timeline_.last());
  for (BatchItem& item : frame.items) {
    const bool is_first = &item == &frame.items.front();
    if (!batch_) open(frame, time);
    has_live_item_ = has_live_item_ || frame.live;
    if (is_first || waiting_.frames.empty()) add_input(frame, is_first);
    item.item.input = static_cast<int>(waiting_.frames.size()) - 1;
    waiting_.items.push_back(item.item);
    batch_->add(std::move(item.fields), time, frame.duration);
    if (is_first && GST_BUFFER_IS_DISCONT(frame.buffer.get())) batch_->mark_discont();
    if (batch_->full() && !submit(true)) return false;
  }
  return waiting_.bytes < most_upload_per_job || submit(false);
}

bool BatchMaker::configure(const BatchFrame& frame) {
  const auto& [settings, spec] = *frame.config;
  tensors_.check(spec.normalisation);
  const Owned<GstCaps> caps =
      tensors_.choose_caps(spec.shape, device_.has_cuda_frames() && settings.allows_cuda(), 0, 1);
  const bool cuda = is_cuda_caps(caps.get());
  if ((spec.shape != shape_ || !tensors_.has_caps(caps.get())) && !submit(true)) return false;
  send_sticky_events(caps.get(), frame);
  if (cuda && !gives_cuda_ && frame.input) device_.cuda_context(source_pad_, settings);
  gives_cuda_ = cuda && (gives_cuda_ || frame.input);
  shape_ = spec.shape;
  // No device is chosen until a pad has caps.
  if (!frame.input) {
    config_.reset();
    return true;
  }
  const Plan plan = mixed_plan(shape_.item(), shape_.batch);
  const StreamOptions options = settings.stream_options();
  if (!device_.session().is_prepared(plan, options)) {
    output_.drain();
    device_.session().prepare(plan, options);
  }
  config_ = frame.config;
  return true;
}

// The output is in running time, since each pad has a segment of its own.
void BatchMaker::send_sticky_events(GstCaps* caps, const BatchFrame& frame) {
  if (!has_sticky_event(source_pad_, GST_EVENT_STREAM_START)) {
    const std::string id = take_string(g_strdup_printf("zebatch-%08x", g_random_int()));
    GstEvent* start = gst_event_new_stream_start(id.c_str());
    gst_event_set_group_id(start, gst_util_group_id_next());
    send(start);
  }
  if (caps != nullptr && !tensors_.has_caps(caps)) {
    tensors_.require_wanted(caps);
    send(gst_event_new_caps(caps));
  }
  if (has_sticky_event(source_pad_, GST_EVENT_SEGMENT)) return;
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  if (GST_CLOCK_TIME_IS_VALID(frame.stream_time) && frame.stream_time > frame.time) {
    segment.time = frame.stream_time - frame.time;
  }
  send(gst_event_new_segment(&segment));
}

void BatchMaker::send(GstEvent* event) {
  output_.drain();
  if (const guint32 seqnum = seqnum_; seqnum != GST_SEQNUM_INVALID) {
    gst_event_set_seqnum(event, seqnum);
  }
  gst_pad_push_event(source_pad_, event);
}

// So that a sink prerolls, though nothing is detected.
void BatchMaker::send_gap(const BatchFrame& frame) {
  if (frame.input) ++frames_;
  if (batch_ || frame.time < timeline_.last() || (!output_.is_idle() && queues_.is_live())) return;
  timeline_.advance(timeline_.time_of(frame));
  send(gst_event_new_gap(timeline_.last(), frame.duration));
}

void BatchMaker::open(const BatchFrame& frame, GstClockTime time) {
  const Owned<GstAllocator> allocator = device_.allocator();
  on_gpu_ = pins_memory(allocator.get());
  batch_ = gives_cuda_
               ? tensors_.new_batch(shape_, device_.cuda_context(source_pad_, config_->settings))
               : tensors_.new_batch(shape_, allocator.get());
  first_arrival_ = frame.arrival;
  has_live_item_ = false;
  timeline_.advance(time);
}

void BatchMaker::add_input(const BatchFrame& frame, bool is_new) {
  waiting_.continues_frame = waiting_.continues_frame || !is_new;
  waiting_.frames.push_back(frame.input);
  waiting_.origins.push_back(frame.origin);
  waiting_.kinds.push_back(frame.kind);
  const FrameSpec& input = frame.kind->input;
  if (!frame.stream->format.cuda) waiting_.bytes += input.format.frame_bytes(input.size);
  if (frame.hold_limit == 0) return;
  if (++waiting_.held[frame.pad.get()] >= frame.hold_limit) {
    waiting_.release_at = frame.arrival;
  } else if (!waiting_.release_at) {
    waiting_.release_at = SteadyClock::now() + longest_hold;
  }
}

bool BatchMaker::submit(bool last) {
  if (!batch_ || (waiting_.items.empty() && !last)) return true;
  const std::shared_ptr<Batch> batch = last ? std::exchange(batch_, nullptr) : batch_;
  Waiting waiting = std::exchange(waiting_, {});
  auto work = std::make_unique<TensorWork>(tensors_, last);
  for (std::size_t i = 0; i < waiting.frames.size(); ++i) {
    work->add_input(std::move(waiting.frames[i]), std::move(waiting.origins[i]),
                    i > 0 || !waiting.continues_frame);
  }
  work->job.kinds = std::move(waiting.kinds);
  work->add_target(batch, std::move(waiting.items));
  Input none;
  const GstFlowReturn flow = output_.run(std::move(work), none);
  // A job that sends nothing has not learnt whether there is a link.
  return (!last && flow == GST_FLOW_OK) || note(flow);
}

bool BatchMaker::note(GstFlowReturn flow) {
  queues_.set_flow(flow);
  if (stops_stream(flow)) drop_batch();
  return !stops_stream(flow);
}

void BatchMaker::drop_batch() {
  waiting_ = {};
  batch_.reset();
}

void BatchMaker::flush_downstream(GstEvent* flush_start) {
  seqnum_ = gst_event_get_seqnum(flush_start);
  output_.start_flush();
  gst_pad_push_event(source_pad_, gst_event_ref(flush_start));
  queues_.release_flush();
}

void BatchMaker::note_flush_stop(GstEvent* flush_stop) {
  gboolean resets_time = TRUE;
  gst_event_parse_flush_stop(flush_stop, &resets_time);
  resets_time_ = resets_time != FALSE;
}

// Here and not on a pad's thread, which would have to wait for this one.
void BatchMaker::end_flush() {
  drop_batch();
  config_.reset();
  timeline_.reset();
  GstEvent* flush_stop = gst_event_new_flush_stop(resets_time_.exchange(true) ? TRUE : FALSE);
  output_.before_event(flush_stop);
  send(flush_stop);
  queues_.note_flush_ended();
}

void BatchMaker::end_segment() {
  submit(true);
  // With no frame yet there are no caps, which a segment must follow.
  if (!has_sticky_event(source_pad_, GST_EVENT_SEGMENT)) return;
  send(gst_event_new_segment_done(GST_FORMAT_TIME, static_cast<gint64>(timeline_.last())));
}

void BatchMaker::end_stream() {
  const GstFlowReturn flow = guarded_flow(element_, [this] {
    submit(true);
    return output_.earlier_flow();
  });
  if (flow != GST_FLOW_OK) note(flow);
  // No more buffers will come whose flow could carry it upstream.
  if (const GstFlowReturn failure = queues_.finish(); failure != GST_FLOW_OK) {
    GST_ELEMENT_FLOW_ERROR(element_, failure);
  }
  send_sticky_events(nullptr, {});
  send(gst_event_new_eos());
}

}  // namespace zescale::gst
