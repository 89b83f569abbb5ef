// A CUDA context, and the memory made in it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/cuda/api.hpp"
#include "gpu/device.hpp"

namespace zescale::gpu::cuda {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(SharedContext context);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const void* resident_context() const override { return context_.handle; }
  std::unique_ptr<Buffer> make_buffer(std::size_t bytes) override;
  std::unique_ptr<PinnedMemory> make_pinned(std::size_t bytes) override;
  std::unique_ptr<Image> make_image(const ImageShape& shape) override;
  std::unique_ptr<Queue> make_queue(QueueOptions options) override;

  [[nodiscard]] CUcontext handle() const { return static_cast<CUcontext>(context_.handle); }
  // It lives as long as the device.
  CUfunction function(const Launch& launch);
  // Whether that may start before the kernel before it has ended.
  [[nodiscard]] bool launches_early(const Launch& launch) const;
  // Freeing memory waits for all of the context's work. So a lost device keeps it until its own
  // end, which comes after that of the work that hung.
  void release(std::shared_ptr<void> memory) noexcept;

 private:
  SharedContext context_;
  DeviceInfo info_;
  int capability_ = 0;
  std::mutex kept_mutex_;
  std::vector<std::shared_ptr<void>> kept_;
  std::mutex modules_mutex_;
  std::map<const kernels::Module*, Handle<CUmodule>> modules_;
};

}  // namespace zescale::gpu::cuda
