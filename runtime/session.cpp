#include "runtime/session.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/mixed_stream.hpp"
#include "core/packed_frame.hpp"
#include "runtime/failure.hpp"

namespace zescale {
namespace {

bool reads_lost_memory(const Job& job) {
  return std::ranges::any_of(job.inputs, is_lost<SourceFrame>);
}

template <typename Frame>
bool is_unmapped(const Frame& frame) {
  const FrameMemory& memory = frame[0].memory;
  if (packed_frame_of(frame) != nullptr) return true;
  return (memory.device() != nullptr || memory.dma_buf() != nullptr) && frame[0].data == nullptr;
}

void map_foreign_frames(Work& work, Stream& stream) {
  for (std::size_t i = 0; i < work.job.inputs.size(); ++i) {
    SourceFrame& input = work.job.inputs[i];
    if (is_unmapped(input) && !stream.reads_input_in_place(work.job, i)) {
      input = work.map_input(i);
    }
  }
  for (std::size_t i = 0; i < work.job.targets.size(); ++i) {
    Target& target = work.job.targets[i];
    if (is_unmapped(target.frame) && !stream.writes_in_place(target))
      target.frame = work.map_target(i);
  }
}

// Has each plane signal the stream that it waits for. False if one has none.
template <typename Frame>
bool signal_own_streams(Frame& frame, const Format& format) {
  for (auto& plane : std::span(frame).first(format.planes())) {
    const DeviceMemory* memory = plane.memory.device();
    if (memory == nullptr || memory->wait == nullptr) return false;
    plane.memory = DeviceMemory{memory->context, memory->address, memory->wait, memory->wait};
  }
  return true;
}

// Whether the order of the frames' streams is all that the job needs; if so, it now follows them.
bool order_by_streams(Job& job, const Plan& plan, const Stream& stream) {
  const auto reads = [&](SourceFrame& input) {
    return signal_own_streams(input, plan.input.format) && stream.reads_in_place(input);
  };
  const auto writes = [&](Target& target) {
    return signal_own_streams(target.frame, plan.outputs[target.output].frame.format) &&
           stream.writes_in_place(target);
  };
  return !plan.mixed && std::ranges::all_of(job.inputs, reads) &&
         std::ranges::all_of(job.targets, writes);
}

InputLocation location_of(const SourceFrame& frame) {
  const FrameMemory& memory = frame[0].memory;
  if (memory.dma_buf() != nullptr || memory.device() != nullptr) return InputLocation::device;
  return memory.block() != nullptr ? InputLocation::pinned : InputLocation::host;
}

// The input that speaks for a job: of mixed ones, the largest of those nearest to a device.
std::size_t deciding_input(const Job& job) {
  const auto weight = [&](std::size_t i) {
    const FrameSpec& input = job.kinds[i]->input;
    return std::pair(location_of(job.inputs[i]) == InputLocation::device,
                     input.format.frame_bytes(input.size));
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < job.kinds.size(); ++i) {
    if (weight(i) > weight(best)) best = i;
  }
  return best;
}

void add(StreamStats& total, StreamStats later) {
  later.uploads += total.uploads;
  later.staged_frames += total.staged_frames;
  later.resident_frames += total.resident_frames;
  later.recordings += total.recordings;
  later.device_time_ns += total.device_time_ns;
  total = std::move(later);
}

}  // namespace

Session::Session(WarningSink warn, std::shared_ptr<DeviceRegistry> registry)
    : warn_(std::move(warn)), registry_(std::move(registry)) {}

void Session::set_input(const DeviceRequest& request, const FrameSpec& input,
                        InputLocation expected) {
  const std::lock_guard lock(device_mutex_);
  if (!selector_ || selector_->request().context.handle != request.context.handle) {
    selector_ = DeviceSelector(registry_, request, warn_);
  }
  selector_->set_input(input, expected);
  decided_ = false;
}

void Session::decide(const Plan& plan, InputLocation location) {
  const std::lock_guard lock(device_mutex_);
  selector_.value().decide(plan, location);
}

std::shared_ptr<Backend> Session::backend() {
  const std::lock_guard lock(device_mutex_);
  return selector_ ? selector_->backend() : nullptr;
}

std::shared_ptr<Backend> Session::exporter() {
  const std::lock_guard lock(device_mutex_);
  decided_ = false;  // The stream may have to move.
  return selector_.value().exporter();
}

bool Session::is_prepared(const Plan& plan, const StreamOptions& options) const {
  const std::lock_guard lock(mutex_);
  return current_.stream && options == options_ && plan == current_.plan;
}

void Session::prepare(const Plan& plan, const StreamOptions& options) {
  check_plan(plan);
  const std::lock_guard device_lock(device_mutex_);
  if (options != options_ || plan != current_.plan) {
    if (options == options_ && plan.scan != current_.plan.scan &&
        plan.input == current_.plan.input) {
      const std::lock_guard lock(mutex_);
      std::swap(current_, other_scan_);
    } else {
      retire(other_scan_);
    }
    if (options != options_ || plan != current_.plan) retire(current_);
    const std::lock_guard lock(mutex_);
    current_.plan = plan;
    options_ = options;
  }
  open_stream();
}

// For the current plan, on the device that is selected now, unless it is open there.
void Session::open_stream() {
  DeviceSelector& selector = selector_.value();
  if (!current_.stream || current_.backend != selector.backend()) {
    retire(current_);
    std::unique_ptr<Stream> stream = selector.open(current_.plan, options_);
    current_.backend = selector.backend();
    if (current_.plan.mixed)
      stream = open_mixed_stream(current_.backend, std::move(stream), options_);
    const std::lock_guard lock(mutex_);
    current_.stream = std::move(stream);
  }
  depth_ = current_.stream->depth();
}

void Session::retire(Open& open) noexcept {
  open.backend.reset();
  std::list<Enqueued> enqueued;  // They outlive the stream,
  enqueued.swap(open.enqueued);
  std::unique_ptr<Stream> closing;  // which waits for its jobs, and so goes outside the lock.
  const std::lock_guard lock(mutex_);
  closing = std::move(open.stream);
  if (closing) failure_of([&] { add(retired_.streams, closing->stats()); });
}

void Session::close_streams() {
  const std::lock_guard lock(device_mutex_);
  retire(other_scan_);
  retire(current_);
  depth_ = 1;
}

void Session::close() {
  close_streams();
  jobs_.clear();
  const std::lock_guard lock(device_mutex_);
  selector_.reset();
  lost_inputs_ = 0;
}

// Under `device_mutex_`. The first job of an input decides on the device.
void Session::admit(const Job& job) {
  check_job(current_.plan, job);
  if (job.inputs.empty() || std::exchange(decided_, true)) return;
  const std::size_t input = deciding_input(job);
  selector_.value().decide(job.kinds.empty() ? current_.plan : *job.kinds[input],
                           location_of(job.inputs[input]));
  open_stream();
}

bool Session::enqueue(const Job& job, std::vector<std::shared_ptr<void>> streams) {
  const std::lock_guard device_lock(device_mutex_);
  admit(job);
  ordered_ = job;
  if (!current_.stream || depth_ == 1 ||
      !order_by_streams(ordered_, current_.plan, *current_.stream)) {
    return false;
  }
  Stream& stream = *current_.stream;
  // A depth that was asked for counts single jobs.
  const bool may_extend = options_.frames_in_flight == 0 && !current_.enqueued.empty();
  bool extended = false;
  std::optional<Error> failure;
  try {
    if (may_extend) failure = failure_of([&] { extended = stream.extend(ordered_); });
    if (extended) return true;
    if (!failure) {
      await_enqueued(depth_ - 1);
      const Job& kept = current_.enqueued.emplace_back(Enqueued{ordered_, std::move(streams)}).job;
      failure = failure_of([&] { stream.submit(kept); });
    }
  } catch (...) {
    retire(current_);
    throw;
  }
  if (failure) {
    retire(current_);
    if (!selector_.value().fall_back(*failure)) throw Error(*failure);
    return false;
  }
  const std::lock_guard lock(mutex_);
  retired_.peak_in_flight =
      std::max<std::uint64_t>(retired_.peak_in_flight, current_.enqueued.size());
  return true;
}

void Session::finish_enqueued() {
  const std::lock_guard device_lock(device_mutex_);
  await_enqueued(0);
}

// Under `device_mutex_`. Until no more than `left` are unfinished.
void Session::await_enqueued(int left) {
  try {
    for (; std::ssize(current_.enqueued) > left; current_.enqueued.pop_front()) {
      current_.stream->wait();
    }
  } catch (...) {
    retire(current_);
    throw;
  }
}

void Session::submit(std::unique_ptr<Work> work) {
  // Made first: nothing may fail once the device has the job.
  std::list<Entry> added;
  Entry& entry = added.emplace_back(Entry{std::move(work)});
  const std::lock_guard device_lock(device_mutex_);
  admit(entry.work->job);
  await_enqueued(0);
  std::unique_lock lock(mutex_);
  // Behind a job that has failed, or waits to be run again, wait() starts it.
  const bool has_room =
      std::ssize(jobs_) < depth_ && std::ranges::all_of(jobs_, [](const Entry& earlier) {
        return earlier.state == Entry::State::running;
      });
  retired_.peak_in_flight = std::max<std::uint64_t>(retired_.peak_in_flight, jobs_.size() + 1);
  lock.unlock();
  if (has_room) start(entry);
  lock.lock();
  jobs_.splice(jobs_.end(), added);
}

// Under `device_mutex_`.
void Session::start(Entry& entry) noexcept {
  Work& work = *entry.work;
  auto state = Entry::State::ended;
  try {
    if (entry.state != Entry::State::waiting) return;
    if (!current_.stream) open_stream();
    const bool lost = reads_lost_memory(work.job);
    // Of mixed inputs, one must not stop the others.
    lost_inputs_ = lost && !current_.plan.mixed ? lost_inputs_ + 1 : 0;
    if (lost_inputs_ > most_lost_inputs) {
      throw Error(ErrorKind::invalid,
                  "upstream keeps sending frames in the pinned memory of a lost device");
    }
    if (!lost || work.drop_lost_inputs()) {
      work.bind_targets();
      map_foreign_frames(work, *current_.stream);
      current_.stream->submit(work.job);
      state = Entry::State::running;
    }
  } catch (...) {
    entry.failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  entry.state = state;
}

void Session::await(const Entry& entry) const {
  if (entry.failure) std::rethrow_exception(entry.failure);
  if (entry.state == Entry::State::running) current_.stream->wait();
}

// False if it has to be run again, since memory was lost under it.
bool Session::finish(Entry& entry) {
  if (entry.state == Entry::State::waiting) {
    const std::lock_guard lock(device_mutex_);
    int started = 0;
    for (Entry& next : jobs_) {
      start(next);
      if (next.failure || ++started >= depth_) break;
    }
  }
  await(entry);
  Work& work = *entry.work;
  if (reads_lost_memory(work.job)) {
    work.input_lost = !work.drop_lost_inputs();
    return work.input_lost;
  }
  return std::ranges::none_of(work.job.targets,
                              [](const Target& target) { return is_lost(target.frame); });
}

// Takes every job back from the stream. Whether they can be run again.
bool Session::recover(const std::optional<Error>& cause) {
  const std::lock_guard device_lock(device_mutex_);
  const bool had_stream = current_.stream != nullptr;
  retire(current_);
  {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : jobs_) entry = {std::move(entry.work)};
  }
  return !cause || (had_stream && selector_.value().fall_back(*cause));
}

std::unique_ptr<Work> Session::wait() {
  Entry& entry = oldest();
  try {
    for (bool done = false; !done;) {
      const auto failure = failure_of([&] { done = finish(entry); });
      if (!done && !recover(failure)) throw Error(failure.value());
    }
  } catch (...) {
    recover({});
    take_oldest();
    throw;
  }
  return take_oldest();
}

std::unique_ptr<Work> Session::discard() noexcept {
  try {
    await(oldest());
  } catch (...) {
    recover({});  // If the device stays broken, the next job finds out.
  }
  return take_oldest();
}

Session::Entry& Session::oldest() {
  const std::lock_guard lock(mutex_);
  return jobs_.front();
}

std::unique_ptr<Work> Session::take_oldest() noexcept {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Work> work = std::move(jobs_.front().work);
  jobs_.pop_front();
  return work;
}

SessionStats Session::stats() const {
  const std::lock_guard lock(mutex_);
  SessionStats total = retired_;
  for (const Open* open : {&other_scan_, &current_}) {
    if (open->stream) add(total.streams, open->stream->stats());
  }
  return total;
}

void Session::reset_stats() {
  const std::lock_guard lock(mutex_);
  retired_ = {};
}

}  // namespace zescale
