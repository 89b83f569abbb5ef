#include "gpu/exec/workspace.hpp"

#include <algorithm>
#include <utility>

namespace zescale::gpu {
namespace {

// One job each to upload, compute and download, and one for the host to prepare.
constexpr std::size_t usual_depth = 4;
constexpr int most_depth = 32;

// Between these sizes a job's transfers hide too little of its kernels and of the host's wake-ups,
// and two more jobs fill the bus. Smaller jobs are bound by the calls to the driver.
constexpr std::size_t short_job_depth = 6;
constexpr std::size_t least_short_job = std::size_t{1} << 20;
constexpr std::size_t most_short_job = std::size_t{8} << 20;

// A kernel may load all of the aligned vector that holds a row's last sample.
constexpr std::size_t widest_load = 8;

// Unless told, a stream takes no more than a quarter of the device's memory for overlap.
std::size_t choose_depth(const Schedule& schedule, const DeviceInfo& device, int asked) {
  if (asked > 0) return std::min(asked, most_depth);
  const bool is_short = !device.integrated && schedule.frame_bytes >= least_short_job &&
                        schedule.frame_bytes <= most_short_job;
  return std::clamp<std::size_t>(device.memory_bytes / 4 / schedule.device_bytes, 1,
                                 is_short ? short_job_depth : usual_depth);
}

std::string text_of(const Extent& extent) {
  return std::to_string(extent[0]) + "x" + std::to_string(extent[1]) + "x" +
         std::to_string(extent[2]);
}

}  // namespace

std::vector<std::string> describe(std::span<const Command> launches,
                                  const CommandList& command_list) {
  const std::vector<Extent> groups = command_list.groups();
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const auto& launch = std::get<Launch>(launches[i]);
    // A module that has one kernel adds the variant to its name: "bilinear_image".
    const std::string module(launch.module->name);
    Extent counts{};
    std::ranges::transform(launch.items, groups.at(i), counts.begin(), divide_up);
    lines.push_back((module.starts_with(launch.kernel) ? module : launch.kernel) + ": " +
                    text_of(counts) + " groups of " + text_of(groups[i]));
  }
  return lines;
}

void Slot::clear() {
  for (auto& phase : phases) phase.clear();
  before.clear();
  after.clear();
  inputs.clear();
  imported_source = nullptr;
  fences.waits.clear();
  fences.signals.clear();
}

void Slot::take_over(Slot& follower) {
  const auto append = [](auto& to, auto& from) {
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
  };
  for (std::size_t p = 0; p < phases.size(); ++p) append(phases[p], follower.phases[p]);
  append(before, follower.before);
  append(blocks, follower.blocks);
  for (const auto streams : {&Fences::waits, &Fences::signals}) {
    for (StreamFence fence : follower.fences.*streams) {
      if (std::ranges::count(fences.*streams, fence) == 0) (fences.*streams).push_back(fence);
    }
  }
}

void Slot::arm() {
  const std::scoped_lock lock(mutex_);
  in_order_.clear();
  for (const auto& phase : phases) in_order_.insert(in_order_.end(), phase.begin(), phase.end());
  armed_ = true;
}

void Slot::start() noexcept {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(armed_, false)) return;
  try {
    device->use([this] { queue->submit(in_order_, fences); });
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Slot::throw_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

bool Slot::extend() {
  const std::scoped_lock lock(mutex_);
  return queue->extend(phases[static_cast<std::size_t>(Phase::compute)], fences);
}

void Slot::mark_end() {
  const std::scoped_lock lock(mutex_);
  queue->mark_end();
}

bool Slot::done() {
  const std::scoped_lock lock(mutex_);
  return queue->done();
}

std::optional<std::chrono::nanoseconds> Slot::finish() {
  start();
  throw_failure();
  device->await([this] { return done(); });
  blocks.clear();
  const std::scoped_lock lock(mutex_);
  return queue->device_time();
}

Workspace::Workspace(std::shared_ptr<Device> device, DeviceInfo usable, Plan plan,
                     const StreamOptions& options, const Workspace* leader)
    : device(std::move(device)),
      usable(std::move(usable)),
      plan(std::move(plan)),
      schedule(make_schedule(this->plan, this->usable)),
      workers(options.threads),
      slots(choose_depth(schedule, this->usable, options.frames_in_flight)) {
  Device& maker = *this->device;
  const InputSurface& source = schedule.source;
  // Tiles are seldom uploaded at all.
  const bool downloads_more =
      this->plan.tiling != Tiling::linear || schedule.frame_bytes > 2 * schedule.input_bytes;
  for (std::size_t index = 0; Slot & slot : slots) {
    slot.index = index++;
    slot.device = &maker;
    slot.queue =
        leader != nullptr
            ? leader->slots.at(slot.index).queue
            : maker.make_queue({.timed = slot.index == 0, .downloads_more = downloads_more});
    for (const ImageShape& shape : source.images) slot.images.push_back(maker.make_image(shape));
    for (std::size_t s = 0; s < scratch_count; ++s) {
      const std::size_t bytes = schedule.scratch_bytes[s];
      if (bytes > 0) slot.scratch[s] = maker.make_buffer(bytes);
    }
  }
  if (!takes_resident_frames()) need_sources();
}

std::unique_ptr<CommandList> Workspace::record(Phase phase, std::span<const Command> commands,
                                               const Slot& slot) {
  auto command_list = slot.queue->record(phase, commands);
  ++recordings;
  return command_list;
}

void Workspace::need_sources() {
  if (!schedule.source.has_buffer || slots.back().source) return;
  for (Slot& slot : slots) {
    slot.source = device->make_buffer(round_up(schedule.input_bytes, widest_load));
  }
}

std::vector<std::unique_ptr<Buffer>> Workspace::make_buffers(std::size_t bytes) const {
  std::vector<std::unique_ptr<Buffer>> buffers(slots.size());
  for (auto& buffer : buffers) buffer = device->make_buffer(bytes);
  return buffers;
}

std::vector<StagingMemory> Workspace::make_staging(std::size_t bytes) const {
  std::vector<StagingMemory> staging;
  while (staging.size() < slots.size()) staging.emplace_back(device, bytes);
  return staging;
}

}  // namespace zescale::gpu
