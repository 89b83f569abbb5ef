// What the CPU and every GPU offer. Failures are thrown as Error or std::bad_alloc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "core/job.hpp"
#include "core/plan.hpp"

namespace zescale {

// The most that a GPU's kernels may rely on. Each level gives up what the one before does too.
enum class KernelLevel { best, no_block_io, no_image_arrays, no_images, no_local_memory };

class Stream;

struct StreamOptions {
  int threads = 0;           // For scaling or staging; 0 is automatic.
  int frames_in_flight = 0;  // 0 is automatic.
  KernelLevel kernels = KernelLevel::best;
  // A stream of the same back end and depth, whose one output has the same frames. Each job then
  // shares its one target with the leader's next, and may start only as a part of that.
  Stream* leader = nullptr;

  bool operator==(const StreamOptions&) const = default;
};

struct StreamStats {
  std::string backend;  // "level-zero", "cuda", "opencl" or "cpu"
  std::string device;
  std::string kernels;              // Names, group sizes and group counts.
  std::uint64_t uploads = 0;        // Input frames read, on the CPU too.
  std::uint64_t staged_frames = 0;  // Jobs with an input or a target copied on the host.
  std::uint64_t recordings = 0;
  std::uint64_t device_time_ns = 0;
  std::uint64_t resident_frames = 0;  // Of `uploads`, those read where they lay on the device.
};

// Tells a device's kernel from all others, whatever values it is given.
struct KernelKey {
  std::string module;
  std::string kernel;

  auto operator<=>(const KernelKey&) const = default;
};

// Runs jobs of one plan, in order. One thread may submit while another waits; stats() may be called
// from any. After a failure it is fit only to be destroyed. The destructor waits for jobs in
// flight.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // The most jobs that may be submitted and not yet waited for. Constant; 1 on the CPU.
  [[nodiscard]] virtual int depth() const = 0;
  // Whether it uses this frame in device memory or a DMA-BUF without a mapping.
  [[nodiscard]] virtual bool reads_in_place(const SourceFrame& /*input*/) const { return false; }
  // The same for an input of a job that is about to be submitted.
  virtual bool reads_input_in_place(const Job& job, std::size_t index) {
    return reads_in_place(job.inputs[index]);
  }
  [[nodiscard]] virtual bool writes_in_place(const Target& /*target*/) const { return false; }
  // `job`, which has passed check_job(), and its memory stay valid until its wait() has returned.
  // A job with device memory that is not mapped, and that this stream cannot use, is refused with
  // Error(unsupported). That is no failure: nothing was started, and the job may come again mapped.
  virtual void submit(const Job& job) = 0;
  // Starts `job` as a part of the last one, so that one wait() serves both and the driver is called
  // only to launch. Both use all their frames in place, and signal the streams that they wait for.
  // Not while another thread waits. False if the job is for submit() after all.
  virtual bool extend(const Job& /*job*/) { return false; }
  // Returns when the oldest job's targets are written.
  virtual void wait() = 0;
  [[nodiscard]] virtual StreamStats stats() const = 0;
  // Every kernel that a job may launch on a device; none on the CPU. Constant.
  [[nodiscard]] virtual std::set<KernelKey> kernels() const { return {}; }
};

// One device, shared by the process and safe to use from any thread. Streams and blocks keep alive
// what they need of it.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // `plan` has passed check_plan().
  virtual std::unique_ptr<Stream> open(const Plan& plan, const StreamOptions& options) = 0;
  // Whether frames gain from lying in this back end's blocks.
  [[nodiscard]] virtual bool pins_memory() const = 0;
  // Null if it pins none, or no more: use ordinary memory then.
  virtual std::shared_ptr<HostBlock> allocate(std::size_t bytes) = 0;
  // Device memory for other drivers, which this back end's streams write in place. Its descriptor
  // and its device stay open for as long as it lives. Null if the device exports none.
  virtual std::shared_ptr<const DmaBuf> export_dma_buf(std::size_t /*bytes*/) { return nullptr; }
};

}  // namespace zescale
