#include "gst/base/output_thread.hpp"

#include <utility>
#include <vector>

#include "gst/base/errors.hpp"

namespace zescale::gst {
namespace {

// Downstream may change again while a frame is made anew, but not for ever.
constexpr int most_attempts = 8;

// Of an output thread: the element has been flushed or stopped from it, and has no use for it.
thread_local bool detached = false;

std::unique_ptr<Delivery> as_delivery(std::unique_ptr<Work> work) {
  return std::unique_ptr<Delivery>(static_cast<Delivery*>(work.release()));
}

}  // namespace

void report_lost_input(GstElement* element) {
  post_warning(element, lost_input_warning);
  reconfigure_upstream(element);
}

void reconfigure_upstream(GstElement* element) {
  gst_element_foreach_sink_pad(
      element,
      [](GstElement*, GstPad* pad, gpointer) -> gboolean {
        gst_pad_push_event(pad, gst_event_new_reconfigure());
        return TRUE;
      },
      nullptr);
}

GstFlowReturn OutputThread::process(Input input) {
  const GstFlowReturn flow = process_in_order(input);
  const std::lock_guard lock(mutex_);
  reported_ = reported_ || flow == flow_;
  return flow;
}

GstFlowReturn OutputThread::process_in_order(Input& input) {
  std::unique_lock lock(mutex_);
  // Here and not in run(), where the output thread would have to wait for `process_mutex_`.
  work_left_.wait(lock, [this] { return queued_ < session_.depth(); });
  const bool stopped = stops_stream(flow_) && !reported_;
  lock.unlock();
  if (!stopped) {
    const std::lock_guard processing(process_mutex_);
    if (const GstFlowReturn flow = process_(input); flow != flow_again) return flow;
  }
  const GstFlowReturn earlier = earlier_flow();
  const std::lock_guard processing(process_mutex_);
  return earlier != GST_FLOW_OK ? earlier : process_again(input);
}

GstFlowReturn OutputThread::process_again(Input& input) {
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    if (const GstFlowReturn flow = process_(input); flow != flow_again) return flow;
  }
  return GST_FLOW_NOT_NEGOTIATED;
}

GstFlowReturn OutputThread::run(std::unique_ptr<Delivery> work, Input& input) {
  const bool has_job = !work->job.targets.empty();
  std::unique_lock lock(mutex_);
  work_left_.wait(lock, [this] { return queued_ < session_.depth(); });
  if (flushing_) return GST_FLOW_FLUSHING;
  // While downstream takes no frames, upstream gets each frame's own flow.
  const bool synchronous = redoing_ || !has_job || work->synchronous || flow_ != GST_FLOW_OK ||
                           session_.depth() == 1 || !has_thread();
  const bool idle = queued_ == 0 && !delivering_;
  lock.unlock();
  if (synchronous && !redoing_) {
    if (input.buffer && !is_idle()) return flow_again;
    if (const GstFlowReturn earlier = earlier_flow(); earlier != GST_FLOW_OK) return earlier;
  }
  work->input = std::move(input);
  GstFlowReturn flow = GST_FLOW_OK;
  if (!has_job || (idle && work->enqueue(session_))) {
    flow = work->deliver();
    input = std::move(work->input);
  } else {
    session_.submit(std::move(work));
    // The first job decides on the device, and so on the depth.
    if (!synchronous && (session_.depth() > 1 || !is_idle())) {
      lock.lock();
      ++queued_;
      has_thread();  // It may have been detached meanwhile.
      lock.unlock();
      work_came_.notify_one();
      return GST_FLOW_OK;
    }
    flow = deliver_oldest(input, false);
  }
  if (flow != flow_again) note(flow);
  return flow;
}

bool OutputThread::has_thread() {
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    return true;
  } catch (const std::exception&) {
    return false;  // The system has no thread to give, or no memory for one.
  }
}

// `input` gets the job's, in case it has to be done again.
GstFlowReturn OutputThread::deliver_oldest(Input& input, bool queued) {
  std::unique_lock lock(mutex_);
  const auto is_wanted = [&] { return !flushing_ && !(queued && stops_stream(flow_)); };
  const bool waits = is_wanted();
  lock.unlock();
  const auto work = as_delivery(guarded<std::unique_ptr<Work>>(
      element_, nullptr, [&] { return waits ? session_.wait() : session_.discard(); }));
  lock.lock();
  if (queued) --queued_;
  const bool wanted = waits && is_wanted();
  const GstFlowReturn last = flow_;
  lock.unlock();
  work_left_.notify_all();
  if (!work) return GST_FLOW_ERROR;
  if (!wanted) return stops_stream(last) ? last : GST_FLOW_FLUSHING;
  const GstFlowReturn flow = guarded_flow(element_, [&] {
    if (!work->input_lost) return work->deliver();
    report_lost_input(element_);
    return GST_FLOW_OK;
  });
  if (flow == flow_again) input = std::move(work->input);
  return flow;
}

void OutputThread::serve() {
  pthread_setname_np(pthread_self(), "zescale-output");
  std::unique_lock lock(mutex_);
  while (true) {
    work_came_.wait(lock, [this] { return queued_ > 0 || stopping_; });
    if (queued_ == 0) return;
    delivering_ = true;
    lock.unlock();
    const Owned<GstElement> alive = share(element_);  // A probe may stop it and let go of it.
    Input input;
    const GstFlowReturn flow = deliver_oldest(input, true);
    if (detached) return;
    if (flow == flow_again) {
      redo(std::move(input));
    } else {
      note(flow);
    }
    if (detached) return;
    lock.lock();
    delivering_ = false;
    work_left_.notify_all();
  }
}

// The frames behind a refused one were made for the same caps. The streaming thread may not be
// back for a long time, so they are all made again here.
void OutputThread::redo(Input first) {
  const std::lock_guard processing(process_mutex_);
  redoing_ = true;
  const GstFlowReturn flow = guarded_flow(element_, [&] {
    std::vector<Input> inputs;
    inputs.push_back(std::move(first));
    for (std::unique_lock lock(mutex_); queued_ > 0; --queued_) {
      Input& next = inputs.emplace_back();
      lock.unlock();
      next = std::move(as_delivery(session_.discard())->input);
      lock.lock();
    }
    GstFlowReturn last = GST_FLOW_OK;
    for (Input& input : inputs) {
      if (!stops_stream(last)) last = process_again(input);
      input = {};
    }
    return last;
  });
  note(flow);
  redoing_ = false;
}

void OutputThread::note(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  // Once upstream knows that there is no link, it need not hear so again.
  reported_ = reported_ && flow == flow_ && flow == GST_FLOW_NOT_LINKED;
  flow_ = flow;
}

bool OutputThread::is_idle() const {
  const std::lock_guard lock(mutex_);
  return redoing_ || (queued_ == 0 && !delivering_);
}

void OutputThread::drain() {
  std::unique_lock lock(mutex_);
  work_left_.wait(lock, [this] { return queued_ == 0 && !delivering_; });
}

GstFlowReturn OutputThread::earlier_flow() {
  drain();
  const std::lock_guard lock(mutex_);
  return stops_stream(flow_) && !reported_ ? flow_ : GST_FLOW_OK;
}

bool OutputThread::is_stopped() {
  drain();
  const std::lock_guard lock(mutex_);
  return stops_stream(flow_) || flushing_;
}

void OutputThread::before_event(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) start_flush();
  if (!GST_EVENT_IS_SERIALIZED(event)) return;
  drain();
  std::unique_lock lock(mutex_);
  const bool restarts = type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT;
  if (type == GST_EVENT_FLUSH_STOP) flushing_ = false;
  if (type == GST_EVENT_FLUSH_STOP || (restarts && flow_ == GST_FLOW_EOS)) flow_ = GST_FLOW_OK;
  // No more buffers will come whose flow could carry this error upstream.
  const GstFlowReturn flow = flow_;
  if (type == GST_EVENT_EOS && (flow < GST_FLOW_EOS || flow == GST_FLOW_NOT_LINKED) &&
      !std::exchange(reported_, true)) {
    lock.unlock();
    GST_ELEMENT_FLOW_ERROR(element_, flow);
  }
}

void OutputThread::start_flush() {
  std::unique_lock lock(mutex_);
  flushing_ = true;
  if (stopping_ || thread_.get_id() != std::this_thread::get_id()) return;
  // Downstream calls this from inside a push, and would go on to wait for that push to end.
  for (; queued_ > 0; --queued_) {
    lock.unlock();
    session_.discard();
    lock.lock();
  }
  thread_.detach();
  detached = true;
  delivering_ = false;
  work_left_.notify_all();
}

bool OutputThread::is_flushing() const {
  const std::lock_guard lock(mutex_);
  return flushing_;
}

void OutputThread::stop() {
  std::unique_lock lock(mutex_);
  flushing_ = stopping_ = true;
  lock.unlock();
  work_came_.notify_one();
  if (thread_.joinable()) thread_.join();
  lock.lock();
  flushing_ = stopping_ = false;
  flow_ = GST_FLOW_OK;
}

}  // namespace zescale::gst
