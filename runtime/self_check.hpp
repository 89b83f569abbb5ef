// A device proves itself on a miniature of each plan before it is trusted with the plan.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "gpu/device_info.hpp"

namespace zescale {

inline constexpr std::array kernel_levels{KernelLevel::best, KernelLevel::no_block_io,
                                          KernelLevel::no_image_arrays, KernelLevel::no_images};

// What one device has got right and wrong so far. It outlives the device's back end, so that each
// kind of kernel is checked once. Safe to use from any thread.
class Verdicts {
 public:
  // What is wrong with the device's answer to `small`, or nothing. Only the first call runs it.
  std::string fault(Backend& device, const Plan& small, KernelLevel kernels);

 private:
  struct Verdict {
    Plan plan;
    KernelLevel kernels;
    std::string fault;
  };

  std::mutex mutex_;
  std::vector<Verdict> known_;
};

// "the opencl device NAME (driver DRIVER)"
std::string describe(const gpu::DeviceInfo& info);

// `device`, opening each stream with the best kernels that it gets right. If it gets none right,
// open() throws Error(unsupported). With ZESCALE_SKIP_DEVICE_CHECK=1 it is `device` itself.
std::shared_ptr<Backend> with_self_check(std::shared_ptr<Backend> device, gpu::DeviceInfo info,
                                         std::shared_ptr<Verdicts> verdicts);

}  // namespace zescale
