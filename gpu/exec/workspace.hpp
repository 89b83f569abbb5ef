// What the inputs and targets of one stream share.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/compile/schedule.hpp"
#include "gpu/device.hpp"
#include "gpu/exec/workers.hpp"
#include "gpu/memory/dma_buf.hpp"
#include "gpu/memory/pinned.hpp"

namespace zescale::gpu {

// The queue and the device memory of one job in flight.
struct Slot {
  std::size_t index = 0;
  Device* device = nullptr;
  std::shared_ptr<Queue> queue;  // The leader's, in a stream that has one.
  std::unique_ptr<Buffer> source;
  Buffer source_view;  // What kernels read, if the device takes resident frames.
  std::vector<std::unique_ptr<Image>> images;
  std::array<std::unique_ptr<Buffer>, scratch_count> scratch;

  // The current job.
  std::array<std::vector<CommandList*>, 3> phases;
  std::vector<HostCopy> before;                          // Into staging memory,
  std::vector<HostCopy> after;                           // and out of it.
  std::vector<std::shared_ptr<const HostBlock>> blocks;  // That the device reads or writes.
  std::vector<Layout> inputs;                            // As kernels find them.
  const ImportedBlock* imported_source = nullptr;        // What kernels read, in place of `source`.
  Fences fences;
  bool running = false;
  int extensions = 0;  // Further jobs that have become a part of it.

  void add(Phase phase, CommandList* command_list) {
    phases.at(static_cast<std::size_t>(phase)).push_back(command_list);
  }

  // Forgets the commands and frames of a job that has been started.
  void clear();
  // Makes the job of a follower's slot a part of this one.
  void take_over(Slot& follower);

  // The job is ready for start().
  void arm();
  // Hands an armed job to the queue, once, on whichever thread comes first. A failure is kept.
  void start() noexcept;
  // What start() has kept, if anything.
  void throw_failure() const;
  // The queue's own, with the compute phase and the fences. From any thread.
  bool extend();
  void mark_end();
  bool done();
  // Starts the job if need be, throws a failure to do so, waits, and gives Queue::device_time().
  std::optional<std::chrono::nanoseconds> finish();

 private:
  std::mutex mutex_;
  bool armed_ = false;
  std::vector<CommandList*> in_order_;
  std::exception_ptr failure_;
};

// A line for each of the launches that `command_list` was recorded from: its name, its group count
// and its group size.
std::vector<std::string> describe(std::span<const Command> launches,
                                  const CommandList& command_list);

// One for each slot.
using CommandLists = std::vector<std::unique_ptr<CommandList>>;

struct Workspace {
  // `usable` is what the stream may rely on of the device. `leader` may be null.
  Workspace(std::shared_ptr<Device> device, DeviceInfo usable, Plan plan,
            const StreamOptions& options, const Workspace* leader);

  // Records `commands(slot)` for every slot at once, so that no frame is recorded twice.
  template <typename Commands>
  CommandLists record(Phase phase, const Commands& commands) {
    CommandLists result;
    for (const Slot& slot : slots) result.push_back(record(phase, commands(slot), slot));
    return result;
  }
  std::unique_ptr<CommandList> record(Phase phase, std::span<const Command> commands,
                                      const Slot& slot);

  // Whether kernels can use frames where they lie. Buffers for other frames then wait until needed.
  [[nodiscard]] bool takes_resident_frames() const { return device->resident_context() != nullptr; }
  // Makes each Slot::source, unless kernels read only images.
  void need_sources();

  // One of each for every slot.
  [[nodiscard]] std::vector<std::unique_ptr<Buffer>> make_buffers(std::size_t bytes) const;
  [[nodiscard]] std::vector<StagingMemory> make_staging(std::size_t bytes) const;

  const std::shared_ptr<Device> device;
  const DeviceInfo usable;
  const Plan plan;
  const Schedule schedule;
  Workers workers;
  std::vector<Slot> slots;
  std::atomic<std::uint64_t> recordings = 0;
};

}  // namespace zescale::gpu
