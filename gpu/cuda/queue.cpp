// A queue is a stream, on which command lists are replayed.
#include <algorithm>
#include <utility>

#include "gpu/compile/layout.hpp"
#include "gpu/cuda/device.hpp"

namespace zescale::gpu::cuda {
namespace {

// A warp's worth of neighbours, and tall enough to share source rows.
constexpr Extent usual_group{32, 8, 1};

struct BoundLaunch {
  CUfunction function = nullptr;
  Extent groups{};
  Extent group{};
  std::vector<Argument> arguments;
  // Where the driver reads each argument at every launch: in `arguments`, or in its Buffer.
  std::vector<void*> values;
  bool may_be_early = false;
};

using Replayed = std::variant<Upload, BoundLaunch, Download>;

struct CudaCommandList final : CommandList {
  Phase phase = Phase::upload;
  std::vector<Replayed> commands;
  std::vector<Extent> launch_groups;

  [[nodiscard]] std::vector<Extent> groups() const override { return launch_groups; }
};

const CudaCommandList& own(const CommandList* command_list) {
  return *static_cast<const CudaCommandList*>(command_list);
}

bool computes(const CommandList* command_list) { return own(command_list).phase == Phase::compute; }

CUDA_MEMCPY2D::Side host_side(const RowCopy& copy) {
  return {.type = CU_MEMORYTYPE_HOST, .host = copy.host, .pitch = copy.host_pitch};
}

CUDA_MEMCPY2D::Side device_side(const RowCopy& copy) {
  return {.type = CU_MEMORYTYPE_DEVICE,
          .device = copy.buffer->device_address + copy.offset,
          .pitch = copy.pitch};
}

struct Enqueue {
  CUstream stream;
  // An early kernel reads its parameters before it waits, so they must have been there all along.
  bool has_parameters;

  void operator()(const Upload& copy) const {
    const CUDA_MEMCPY2D rows{host_side(copy), device_side(copy), copy.row_bytes, copy.rows};
    if (copy.rows == 1) {
      ZESCALE_CUDA_CALL(cuMemcpyHtoDAsync, rows.to.device, copy.host, copy.row_bytes, stream);
    } else {
      ZESCALE_CUDA_CALL(cuMemcpy2DAsync, &rows, stream);
    }
  }

  void operator()(const Download& copy) const {
    const CUDA_MEMCPY2D rows{device_side(copy), host_side(copy), copy.row_bytes, copy.rows};
    if (copy.rows == 1) {
      ZESCALE_CUDA_CALL(cuMemcpyDtoHAsync, copy.host, rows.from.device, copy.row_bytes, stream);
    } else {
      ZESCALE_CUDA_CALL(cuMemcpy2DAsync, &rows, stream);
    }
  }

  void operator()(const BoundLaunch& launch) const {
    const Extent& groups = launch.groups;
    const Extent& group = launch.group;
    auto** values = const_cast<void**>(launch.values.data());
    if (has_parameters && launch.may_be_early) {
      const CUlaunchAttribute early{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
      const CUlaunchConfig config{groups, group, 0, stream, &early, 1};
      return ZESCALE_CUDA_CALL(cuLaunchKernelEx, &config, launch.function, values, nullptr);
    }
    ZESCALE_CUDA_CALL(cuLaunchKernel, launch.function, groups[0], groups[1], groups[2], group[0],
                      group[1], group[2], 0, stream, values, nullptr);
  }
};

class CudaQueue final : public Queue {
 public:
  CudaQueue(CudaDevice& device, bool timed)
      : device_(device),
        own_stream_(
            ZESCALE_CUDA_CREATE(CUstream, device.handle(), cuStreamCreate, CU_STREAM_NON_BLOCKING)),
        produced_(make_event(CU_EVENT_DISABLE_TIMING)),
        done_(make_event(CU_EVENT_DISABLE_TIMING)),
        compute_start_(timed ? make_event(0) : nullptr),
        compute_end_(timed ? make_event(0) : nullptr) {}

  std::unique_ptr<CommandList> record(Phase phase, std::span<const Command> commands) override {
    auto command_list = std::make_unique<CudaCommandList>();
    command_list->phase = phase;
    for (const Command& command : commands) {
      if (const auto* launch = std::get_if<Launch>(&command)) {
        add_launch(*launch, *command_list);
      } else if (const auto* upload = std::get_if<Upload>(&command)) {
        command_list->commands.emplace_back(*upload);
      } else {
        command_list->commands.emplace_back(std::get<Download>(command));
      }
    }
    return command_list;
  }

  void submit(std::span<CommandList* const> command_lists, const Fences& fences) override {
    const CurrentContext current(device_.handle());
    // Kernels alone run on their consumer's stream, which saves the events to and from it.
    // Transfers there would overlap nothing.
    const bool borrows = !fences.signals.empty() && std::ranges::all_of(command_lists, computes);
    stream_ = borrows ? static_cast<CUstream>(fences.signals[0]) : own_stream_.get();
    state_ = State::started;
    for (void* producer : fences.waits) {
      if (producer == stream_) continue;
      ZESCALE_CUDA_CALL(cuEventRecord, produced_.get(), static_cast<CUstream>(producer));
      ZESCALE_CUDA_CALL(cuStreamWaitEvent, stream_, produced_.get(), 0);
    }
    enqueue(command_lists, Phase::upload);
    if (compute_start_) ZESCALE_CUDA_CALL(cuEventRecord, compute_start_.get(), stream_);
    enqueue(command_lists, Phase::compute);
    if (compute_end_) ZESCALE_CUDA_CALL(cuEventRecord, compute_end_.get(), stream_);
    enqueue(command_lists, Phase::download);
    record_end();
    for (void* consumer : fences.signals) {
      if (consumer == stream_) continue;
      ZESCALE_CUDA_CALL(cuStreamWaitEvent, static_cast<CUstream>(consumer), done_.get(), 0);
    }
  }

  bool extend(std::span<CommandList* const> command_lists, const Fences& fences) override {
    const auto is_current = [this](const void* stream) { return stream == stream_; };
    if (state_ == State::idle || !std::ranges::all_of(fences.waits, is_current) ||
        !std::ranges::all_of(fences.signals, is_current)) {
      return false;
    }
    const CurrentContext current(device_.handle());
    state_ = State::started;
    enqueue(command_lists, Phase::compute, true);
    return true;
  }

  void mark_end() override {
    if (state_ != State::started) return;
    const CurrentContext current(device_.handle());
    record_end();
  }

  bool done() override {
    if (state_ == State::idle) return true;
    const CurrentContext current(device_.handle());
    if (state_ == State::started) record_end();
    const CUresult result = api().cuEventQuery(done_.get());
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "cuEventQuery");
    state_ = State::idle;
    return true;
  }

  std::optional<std::chrono::nanoseconds> device_time() override {
    if (!compute_start_) return std::nullopt;
    const CurrentContext current(device_.handle());
    float milliseconds = 0;
    ZESCALE_CUDA_CALL(cuEventElapsedTime, &milliseconds, compute_start_.get(), compute_end_.get());
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

 private:
  // After extend(), or a submit() that throws, a job is started but has no event at its end.
  enum class State { idle, started, marked };

  [[nodiscard]] Handle<CUevent> make_event(unsigned flags) const {
    return ZESCALE_CUDA_CREATE(CUevent, device_.handle(), cuEventCreate, flags);
  }

  void add_launch(const Launch& launch, CudaCommandList& command_list) {
    BoundLaunch bound{device_.function(launch), {}, launch.group, launch.arguments, {}};
    bound.may_be_early = device_.launches_early(launch);
    if (bound.group[0] == 0) bound.group = usual_group;
    std::ranges::transform(launch.items, bound.group, bound.groups.begin(), divide_up);
    for (Argument& argument : bound.arguments) {
      if (const auto* buffer = std::get_if<const Buffer*>(&argument)) {
        bound.values.push_back(const_cast<std::uint64_t*>(&(*buffer)->device_address));
      } else {
        bound.values.push_back(&std::get<std::uint32_t>(argument));
      }
    }
    command_list.launch_groups.push_back(bound.group);
    command_list.commands.emplace_back(std::move(bound));
  }

  void enqueue(std::span<CommandList* const> command_lists, Phase phase, bool again = false) const {
    for (const CommandList* command_list : command_lists) {
      if (own(command_list).phase != phase) continue;
      for (const Replayed& command : own(command_list).commands) {
        std::visit(Enqueue{stream_, again}, command);
      }
    }
  }

  void record_end() {
    ZESCALE_CUDA_CALL(cuEventRecord, done_.get(), stream_);
    state_ = State::marked;
  }

  CudaDevice& device_;
  Handle<CUstream> own_stream_;
  Handle<CUevent> produced_;  // A wait keeps what the event held then, so one serves all producers.
  Handle<CUevent> done_;
  Handle<CUevent> compute_start_;  // Null unless timed.
  Handle<CUevent> compute_end_;
  CUstream stream_ = nullptr;  // Of the current job.
  State state_ = State::idle;
};

}  // namespace

std::unique_ptr<Queue> CudaDevice::make_queue(QueueOptions options) {
  return std::make_unique<CudaQueue>(*this, options.timed);
}

}  // namespace zescale::gpu::cuda
