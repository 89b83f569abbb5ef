// Runs jobs through the slots in turn: stage, upload, compute, download, unstage.
#include "gpu/exec/stream.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <optional>
#include <utility>

#include "gpu/exec/downloader.hpp"
#include "gpu/exec/joint_launches.hpp"
#include "gpu/exec/resident_frame.hpp"
#include "gpu/exec/unfinished.hpp"
#include "gpu/exec/uploader.hpp"
#include "gpu/exec/workspace.hpp"
#include "gpu/memory/dma_buf.hpp"

namespace zescale::gpu {
namespace {

// An event and a poll cost the host as much as a launch, so this many more jobs share them. A hang
// is noticed that much later.
constexpr int most_extensions = 15;

// As many as any one job has had targets for the output.
struct OutputDownloaders {
  std::deque<Downloader> downloaders;
  std::size_t used = 0;
};

// All that a stream makes on its device. It outlives the stream while work is unfinished.
struct Resources : Workspace {
  using Workspace::Workspace;

  std::deque<Uploader> inputs;
  std::vector<OutputDownloaders> outputs{plan.outputs.size()};
  std::optional<JointLaunches> joint;
  // By slot, those of the followers that took part in its last job.
  std::vector<std::vector<std::shared_ptr<Resources>>> followers{slots.size()};
};

class GpuStream final : public Stream {
 public:
  GpuStream(std::shared_ptr<Device> device, const DeviceInfo& usable, const Plan& plan,
            const StreamOptions& options)
      : leader_(dynamic_cast<GpuStream*>(options.leader)),
        resources_(
            std::make_shared<Resources>(std::move(device), usable, plan, options,
                                        leader_ != nullptr ? &leader_->workspace_ : nullptr)) {
    if (leader_ != nullptr && leader_->workspace_.usable.integrated != usable.integrated) {
      throw Error(ErrorKind::unsupported,
                  usable.name + " needs its plainest kernels for only some of a batch's inputs");
    }
    const Downloader* shared =
        leader_ != nullptr ? &leader_->workspace_.outputs[0].downloaders.front() : nullptr;
    for (int i = 0; i < plan.input_batch; ++i) workspace_.inputs.emplace_back(workspace_, i);
    std::vector<const Downloader*> downloaders;
    downloaders.reserve(workspace_.outputs.size());
    for (int o = 0; OutputDownloaders & output : workspace_.outputs) {
      downloaders.push_back(&output.downloaders.emplace_back(workspace_, o++, shared));
    }
    std::vector<std::string> launches;
    for (const std::string& line : workspace_.joint.emplace(workspace_, downloaders).launches()) {
      if (std::ranges::count(launches, line) > 0) continue;
      kernels_ += (launches.empty() ? "" : "; ") + line;
      launches.push_back(line);
    }
    for (const KernelKey& key : workspace_.schedule.kernels()) {
      if (key.module == "words") kernels_ += "; " + key.kernel;
    }
    if (leader_ == nullptr) retain(resources_);
  }

  // A follower's work is its leader's, which keeps what that needs.
  ~GpuStream() override {
    if (leader_ == nullptr) release(workspace_);
  }

  [[nodiscard]] int depth() const override { return static_cast<int>(workspace_.slots.size()); }

  [[nodiscard]] bool reads_in_place(const SourceFrame& input) const override {
    if (packed_frame_of(input) != nullptr) return workspace_.schedule.unpacking.has_value();
    return is_resident(*workspace_.device, workspace_.plan.input.format, input) || imports(input);
  }

  [[nodiscard]] bool writes_in_place(const Target& target) const override {
    if (packed_frame_of(target.frame) != nullptr) {
      return workspace_.schedule.programs[target.output].packing.has_value();
    }
    return is_resident(*workspace_.device, workspace_.plan.outputs[target.output].frame.format,
                       target) ||
           imports(target);
  }

  void submit(const Job& job) override {
    check_reachable(*workspace_.device, workspace_.plan, workspace_.schedule, job);
    workspace_.device->use([&] { start(job); });
  }

  bool extend(const Job& job) override {
    if (submitted_ == waited_) return false;
    Slot& slot = workspace_.slots[(submitted_ - 1) % workspace_.slots.size()];
    if (slot.extensions == most_extensions) return false;
    return workspace_.device->use([&] { return add_to(slot, job); });
  }

  void wait() override {
    if (leader_ != nullptr) return;
    workspace_.device->use([&] { finish(); });
    workspace_.device->throw_if_lost();  // A loss corrupts pinned memory, finished or not.
  }

  [[nodiscard]] StreamStats stats() const override {
    return {api_name(workspace_.usable.api),
            workspace_.usable.name,
            kernels_,
            uploads_,
            staged_frames_,
            workspace_.recordings,
            device_time_ns_,
            resident_frames_};
  }

  [[nodiscard]] std::set<KernelKey> kernels() const override {
    return workspace_.schedule.kernels();
  }

 private:
  template <typename Frame>
  [[nodiscard]] bool imports(const Frame& frame) const {
    return workspace_.device->use(
        [&] { return import_frame(workspace_.device, workspace_.plan, frame).has_value(); });
  }

  void start(const Job& job) {
    const std::size_t number = leader_ != nullptr ? leader_->submitted_ : submitted_++;
    Slot& slot = workspace_.slots[number % workspace_.slots.size()];
    if (Slot* const extended = std::exchange(extended_, nullptr)) extended->mark_end();
    slot.clear();
    slot.extensions = 0;
    for (const auto& follower : workspace_.followers[slot.index] = std::exchange(joining_, {})) {
      slot.take_over(follower->slots[slot.index]);
    }
    slot.running = !job.targets.empty();
    if (!slot.running) return;

    const int resident = prepare_inputs(job, slot);
    for (OutputDownloaders& output : workspace_.outputs) output.used = 0;
    for (const Target& target : job.targets) next_downloader(target.output).prepare(target, slot);
    if (workspace_.joint) workspace_.joint->replace_in(slot);
    resident_frames_ += resident;
    uploads_ += job.inputs.size();
    if (leader_ != nullptr) return leader_->joining_.push_back(resources_);

    // Handing a job to the driver takes half as long as staging a small frame. So a staged job is
    // left to wait(), or to a thread that stages the next, whichever comes first. Fences cannot
    // be left: they speak of what their streams hold now.
    Slot* const last = std::exchange(unstarted_, nullptr);
    const auto start_last = [last] {
      if (last != nullptr) last->start();
    };
    if (slot.before.empty()) {
      start_last();
    } else {
      workspace_.workers.copy(slot.before, Reader::device, start_last);
    }
    slot.arm();
    if (slot.before.empty() || !slot.fences.waits.empty() || !slot.fences.signals.empty()) {
      slot.start();
      // Whoever trusts a fence must learn now that nothing will signal it.
      if (!slot.fences.signals.empty()) slot.throw_failure();
    } else {
      unstarted_ = &slot;
    }
    if (!slot.before.empty() || !slot.after.empty()) ++staged_frames_;
  }

  bool add_to(Slot& slot, const Job& job) {
    slot.clear();
    const int resident = prepare_inputs(job, slot);
    for (OutputDownloaders& output : workspace_.outputs) output.used = 0;
    for (const Target& target : job.targets) {
      if (!next_downloader(target.output).prepare_again(target, slot)) return false;
    }
    workspace_.joint->replace_in(slot);
    if (!slot.extend()) return false;
    ++slot.extensions;
    extended_ = &slot;
    resident_frames_ += resident;
    uploads_ += job.inputs.size();
    return true;
  }

  // Returns how many are resident.
  int prepare_inputs(const Job& job, Slot& slot) {
    int resident = 0;
    for (std::size_t i = 0; i < job.inputs.size(); ++i) {
      resident += workspace_.inputs[i].prepare(job.inputs[i], slot) ? 1 : 0;
    }
    // The copy kernels read a source even to write zeros.
    if (job.inputs.empty()) slot.inputs.push_back(workspace_.inputs[0].uploaded_layout(slot));
    if (slot.imported_source == nullptr) slot.source_view.device_address = rebase(slot.inputs);
    return resident;
  }

  void finish() {
    Slot& slot = workspace_.slots[waited_++ % workspace_.slots.size()];
    if (!slot.running) return;
    // A job that was not timed counts as much as the last that was.
    job_time_ = slot.finish().value_or(job_time_);
    device_time_ns_ += job_time_.count() * (1 + slot.extensions);
    workspace_.workers.copy(slot.after, Reader::host);
  }

  Downloader& next_downloader(int index) {
    OutputDownloaders& output = workspace_.outputs[index];
    if (output.used == output.downloaders.size())
      output.downloaders.emplace_back(workspace_, index);
    return output.downloaders[output.used++];
  }

  GpuStream* const leader_;
  std::shared_ptr<Resources> resources_;
  Resources& workspace_ = *resources_;
  std::string kernels_;

  // The submitting thread's.
  std::size_t submitted_ = 0;
  Slot* unstarted_ = nullptr;
  Slot* extended_ = nullptr;                         // Its end is not marked yet.
  std::vector<std::shared_ptr<Resources>> joining_;  // The next job.

  // The waiting thread's.
  std::size_t waited_ = 0;
  std::chrono::nanoseconds job_time_{};

  std::atomic<std::uint64_t> uploads_ = 0;
  std::atomic<std::uint64_t> staged_frames_ = 0;
  std::atomic<std::uint64_t> device_time_ns_ = 0;
  std::atomic<std::uint64_t> resident_frames_ = 0;
};

}  // namespace

std::unique_ptr<Stream> open_stream(const std::shared_ptr<Device>& device, const DeviceInfo& usable,
                                    const Plan& plan, const StreamOptions& options) {
  return device->use([&] { return std::make_unique<GpuStream>(device, usable, plan, options); });
}

}  // namespace zescale::gpu
