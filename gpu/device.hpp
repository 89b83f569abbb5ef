// The thin layer that Level Zero, CUDA and OpenCL each implement. It knows memory, kernels and
// order, and nothing of pixels. Failures are thrown as Error, naming the call.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/error.hpp"
#include "core/frame_memory.hpp"
#include "gpu/device_info.hpp"
#include "kernels/modules.hpp"

namespace zescale::gpu {

// Whatever a Device makes is destroyed before it, and after the command lists that name it.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

// Device memory, aligned to at least 64 bytes.
struct Buffer : Resource {
  // 0 unless the device has a resident_context(). There a launch reads it at each submit(), so a
  // plain Buffer, which owns nothing, can stand for other memory in each job.
  std::uint64_t device_address = 0;
};

// Page-locked host memory, aligned to at least 64 bytes.
class PinnedMemory : public Resource {
 public:
  [[nodiscard]] virtual std::uint8_t* data() const = 0;
};

// A whole DMA-BUF. Copies take its address as their `host`; the host must not touch it.
class ImportedMemory : public Resource {
 public:
  [[nodiscard]] virtual std::uint8_t* address() const = 0;
};

// Device memory as a DMA-BUF. To use it, its device imports it like any other.
class ExportedMemory : public Resource {
 public:
  [[nodiscard]] virtual int descriptor() const = 0;
};

// Kernels only read images. Sizes are within the device's limits.
struct ImageShape {
  ImageFormat format = ImageFormat::rgba8;
  int width = 0;
  int height = 0;
  int slices = 0;  // 0 for a plain 2D image, otherwise a 2D array.
};

class Image : public Resource {
 public:
  explicit Image(const ImageShape& shape) : shape_(shape) {}
  [[nodiscard]] const ImageShape& shape() const { return shape_; }

 private:
  ImageShape shape_;
};

// Rows between the host and a buffer. With one row it is a plain copy, and the pitches mean
// nothing. `host` is pinned or imported, unless pinned memory ran out, and outlives every run of
// its command list.
struct RowCopy {
  std::uint8_t* host = nullptr;
  std::size_t host_pitch = 0;
  const Buffer* buffer = nullptr;
  std::size_t offset = 0;
  std::size_t pitch = 0;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
};

struct Upload : RowCopy {};
struct Download : RowCopy {};

// Fills a whole image, or slice. Rows are tight unless DeviceInfo::pitched_image_uploads.
struct ImageUpload {
  const std::uint8_t* host = nullptr;
  std::size_t host_pitch = 0;
  const Image* image = nullptr;
  int slice = 0;
};

// The same, from tight rows in a buffer.
struct BufferToImage {
  const Buffer* buffer = nullptr;
  std::size_t offset = 0;
  const Image* image = nullptr;
  int slice = 0;
};

// Linear filtering, clamped to the edge, with coordinates in texels.
struct LinearSampler {};

// Memory is a global pointer to its first byte. PinnedMemory is passed only if
// DeviceInfo::integrated.
using Argument = std::variant<const Buffer*, const PinnedMemory*, const ImportedMemory*,
                              const Image*, LinearSampler, std::uint32_t>;

using Extent = std::array<std::uint32_t, 3>;

struct Launch {
  const kernels::Module* module = nullptr;  // Built at first use, once for the device.
  std::string kernel;
  std::vector<Argument> arguments;
  Extent items{1, 1, 1};  // Rounded up to whole groups: kernels check their bounds.
  Extent group{0, 0, 0};  // What the kernel requires; zeros leave it to the device, one item deep.
};

using Command = std::variant<Upload, ImageUpload, BufferToImage, Launch, Download>;

// `upload` holds Upload, ImageUpload and BufferToImage; the others hold Launch and Download. With
// DeviceInfo::linear_uploads, images are instead filled by compute command lists of BufferToImage
// alone, which run before the others.
enum class Phase { upload, compute, download };

// Commands, fixed with all their pointers and arguments, to be run any number of times. The memory
// that it names may be freed first, if it is never submitted again.
class CommandList : public Resource {
 public:
  // The group size of each launch.
  [[nodiscard]] virtual std::vector<Extent> groups() const = 0;
};

// Of a job's frames in device memory; each stream once.
struct Fences {
  std::vector<StreamFence> waits;
  std::vector<StreamFence> signals;
};

// Runs one job at a time; a stream has a queue for each frame in flight, and they overlap.
// submit(), done() and device_time() are called on one thread at a time. So are record() and the
// destruction of a command list that is not running, perhaps during those. A queue is destroyed
// when it is done, after its command lists.
class Queue : public Resource {
 public:
  // Each Launch and BufferToImage sees what all the commands before it wrote. Other commands of
  // one phase are independent of each other. `commands` is not empty.
  virtual std::unique_ptr<CommandList> record(Phase phase, std::span<const Command> commands) = 0;

  // Starts distinct command lists of this queue, sorted by phase, and returns at once. Each phase
  // waits for the one before, and each compute command list for the one before. There is at least
  // one compute command list; the other phases may be empty. Creates and records nothing.
  virtual void submit(std::span<CommandList* const> command_lists, const Fences& fences) = 0;

  // Adds compute command lists to the job that is running, if that is on the one stream that
  // `fences` name. They may have been submitted already.
  virtual bool extend(std::span<CommandList* const> /*command_lists*/, const Fences& /*fences*/) {
    return false;
  }
  // No more will be added, so done() need not wait for what that stream gets later.
  virtual void mark_end() {}

  // Whether all that was started has ended, even by a submit() that threw, and the host can read
  // what it wrote. Does not block. Throws Error(device_lost) only if the work will never run on.
  virtual bool done() = 0;

  // What the kernels of a job that is done took by the device's clock, if it timed them.
  virtual std::optional<std::chrono::nanoseconds> device_time() = 0;
};

struct QueueOptions {
  bool timed = false;           // Otherwise it takes times only where that costs nothing.
  bool downloads_more = false;  // Than it uploads.
};

// ZESCALE_GPU_TIMEOUT_MS; by default 10 seconds on a GPU and 5 minutes on a device that is not one.
std::chrono::milliseconds timeout(const DeviceInfo& device);

// Safe to use from any thread.
class Device : public Resource {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  // The DeviceMemory::context whose frames kernels use where they lie; null if there is none.
  [[nodiscard]] virtual const void* resident_context() const { return nullptr; }
  virtual std::unique_ptr<Buffer> make_buffer(std::size_t bytes) = 0;
  virtual std::unique_ptr<PinnedMemory> make_pinned(std::size_t bytes) = 0;
  virtual std::unique_ptr<Image> make_image(const ImageShape& shape) = 0;
  virtual std::unique_ptr<Queue> make_queue(QueueOptions options) = 0;
  // Null if the device cannot, or refuses this one. `descriptor` stays the caller's.
  virtual std::unique_ptr<ImportedMemory> import_dma_buf(int /*descriptor*/,
                                                         std::size_t /*bytes*/) {
    return nullptr;
  }
  // Null unless DeviceInfo::exports_dma_bufs.
  virtual std::unique_ptr<ExportedMemory> export_dma_buf(std::size_t /*bytes*/) { return nullptr; }

  // For good, once a call has reported a loss or a wait has timed out.
  [[nodiscard]] bool lost() const { return lost_; }
  void throw_if_lost() const;

  // Makes `calls` unless the device is lost. If they throw Error(device_lost), it is.
  template <typename Calls>
  auto use(const Calls& calls) {
    throw_if_lost();
    try {
      return calls();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::device_lost) lose(error.what());
      throw;
    }
  }

  // Like Queue::done().
  using Done = std::function<bool()>;
  // Polls, since the drivers' own waits spin and never give up. Throws Error(device_lost) after
  // timeout(), or as soon as the device is lost.
  void await(const Done& done);
  // Asks once, on a lost device too.
  bool has_ended(const Done& done) noexcept;
  // The wait for destructors. If false, the device is lost and the work may still be running.
  bool settle(const Done& done) noexcept;

 private:
  void lose(const char* cause) noexcept;

  std::mutex loss_mutex_;
  std::array<char, 256> cause_{};  // Set once, before lost_.
  std::atomic<bool> lost_ = false;
};

// What open_backend() rests on, and shared in the same way.
std::shared_ptr<Device> open_device(Api api, int index);
std::shared_ptr<Device> adopt_device(const SharedContext& context);

enum class Detail { brief, full };

// Each API's entry points. list_devices() keeps to the contract in gpu/backend.hpp, and `index` is
// one that it lists.
namespace ze {
std::vector<DeviceInfo> list_devices();
std::shared_ptr<Device> open_device(int index);
}  // namespace ze

namespace cuda {
std::vector<DeviceInfo> list_devices();
std::shared_ptr<Device> open_device(int index);
std::shared_ptr<Device> adopt_device(SharedContext context);
}  // namespace cuda

namespace cl {
std::vector<DeviceInfo> list_devices(Detail detail);
std::shared_ptr<Device> open_device(int index);
}  // namespace cl

}  // namespace zescale::gpu
