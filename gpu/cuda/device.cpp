#include "gpu/cuda/device.hpp"

#include <string>
#include <utility>

#include "core/error.hpp"
#include "gpu/cuda/discovery.hpp"
#include "gpu/cuda/early_launch.hpp"

namespace zescale::gpu::cuda {
namespace {

class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(CudaDevice& device, std::size_t bytes)
      : device_(device),
        memory_(ZESCALE_CUDA_CREATE(Allocation, device.handle(), cuMemAlloc, bytes)) {
    device_address = reinterpret_cast<CUdeviceptr>(memory_.get());
  }
  ~CudaBuffer() override { device_.release(std::move(memory_)); }

 private:
  CudaDevice& device_;
  std::shared_ptr<void> memory_;
};

class CudaPinnedMemory final : public PinnedMemory {
 public:
  CudaPinnedMemory(CudaDevice& device, std::size_t bytes)
      : device_(device),
        memory_(ZESCALE_CUDA_CREATE(void*, device.handle(), cuMemAllocHost, bytes)) {}
  ~CudaPinnedMemory() override { device_.release(std::move(memory_)); }

  [[nodiscard]] std::uint8_t* data() const override {
    return static_cast<std::uint8_t*>(memory_.get());
  }

 private:
  CudaDevice& device_;
  std::shared_ptr<void> memory_;
};

CUdevice device_of(CUcontext context) {
  const CurrentContext current(context);
  CUdevice device = 0;
  ZESCALE_CUDA_CALL(cuCtxGetDevice, &device);
  return device;
}

}  // namespace

CudaDevice::CudaDevice(SharedContext context)
    : context_(std::move(context)), info_(describe(device_of(handle()))) {
  ZESCALE_CUDA_CALL(cuDeviceGetAttribute, &capability_,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_of(handle()));
}

std::unique_ptr<Buffer> CudaDevice::make_buffer(std::size_t bytes) {
  return std::make_unique<CudaBuffer>(*this, bytes);
}

std::unique_ptr<PinnedMemory> CudaDevice::make_pinned(std::size_t bytes) {
  return std::make_unique<CudaPinnedMemory>(*this, bytes);
}

std::unique_ptr<Image> CudaDevice::make_image(const ImageShape& /*shape*/) {
  throw Error(ErrorKind::unsupported, "the cuda back end has no images");
}

CUfunction CudaDevice::function(const Launch& launch) {
  const std::scoped_lock lock(modules_mutex_);
  Handle<CUmodule>& module = modules_[launch.module];
  if (!module) {
    const char* built = launch.module->ptx;
    const std::string ptx = launches_early(launch) ? with_early_launch(built) : built;
    module = ZESCALE_CUDA_CREATE(CUmodule, handle(), cuModuleLoadData, ptx.c_str());
  }
  const CurrentContext current(handle());
  CUfunction function = nullptr;
  ZESCALE_CUDA_CALL(cuModuleGetFunction, &function, module.get(), launch.kernel.c_str());
  return function;
}

bool CudaDevice::launches_early(const Launch& launch) const {
  return capability_ >= early_launch_capability && api().cuLaunchKernelEx != nullptr &&
         may_launch_early(launch.module->ptx);
}

void CudaDevice::release(std::shared_ptr<void> memory) noexcept {
  if (!lost()) return;
  const std::scoped_lock lock(kept_mutex_);
  try {
    kept_.push_back(std::move(memory));
  } catch (const std::bad_alloc&) {
    return;  // It is freed now after all.
  }
}

std::shared_ptr<Device> adopt_device(SharedContext context) {
  return std::make_shared<CudaDevice>(std::move(context));
}

std::shared_ptr<Device> open_device(int index) {
  const CUdevice device = find_device(index);
  CUcontext primary = nullptr;
  ZESCALE_CUDA_CALL(cuDevicePrimaryCtxRetain, &primary, device);
  const auto release = [device](CUcontext) { api().cuDevicePrimaryCtxRelease(device); };
  return cuda::adopt_device({primary, std::shared_ptr<void>(primary, release)});
}

}  // namespace zescale::gpu::cuda
