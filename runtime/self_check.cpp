#include "runtime/self_check.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "cpu/backend.hpp"
#include "gpu/environment.hpp"
#include "runtime/miniature.hpp"
#include "runtime/trial.hpp"

namespace zescale {
namespace {

// Running out of memory or losing the device says nothing of the kernels, and is thrown.
std::string find_fault(Backend& device, const Plan& small, KernelLevel kernels) {
  Trial trial(small);
  try {
    trial.run(device, kernels);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return error.what();
  }
  Trial expected(small);
  expected.run(*cpu::open_backend());
  return trial.difference(expected);
}

class CheckedBackend final : public Backend {
 public:
  CheckedBackend(std::shared_ptr<Backend> device, gpu::DeviceInfo info,
                 std::shared_ptr<Verdicts> verdicts)
      : device_(std::move(device)), info_(std::move(info)), verdicts_(std::move(verdicts)) {}

  std::unique_ptr<Stream> open(const Plan& plan, const StreamOptions& options) override {
    std::string fault;
    for (const KernelLevel level : kernel_levels) {
      if (level < options.kernels) continue;
      // A miniature fits in an image where the real frame may not.
      fault = first_fault(plan, fits_in_images(plan) ? level : KernelLevel::no_images);
      if (!fault.empty()) continue;
      StreamOptions proven = options;
      proven.kernels = level;
      return device_->open(plan, proven);
    }
    throw Error(ErrorKind::unsupported,
                describe(info_) + " failed its self-check, even with the plainest kernels: " +
                    fault + ". `zescale-info --check` tells more; backend=cpu avoids the device");
  }

  [[nodiscard]] bool pins_memory() const override { return device_->pins_memory(); }
  std::shared_ptr<HostBlock> allocate(std::size_t bytes) override {
    return device_->allocate(bytes);
  }

 private:
  [[nodiscard]] bool fits_in_images(const Plan& plan) const {
    return info_.max_image_side == 0 ||
           std::max(plan.window.width, plan.window.height) <= info_.max_image_side;
  }

  std::string first_fault(const Plan& plan, KernelLevel level) {
    for (const Output& output : plan.outputs) {
      std::string fault = verdicts_->fault(*device_, miniature(plan, output), level);
      if (!fault.empty()) return fault;
    }
    return {};
  }

  std::shared_ptr<Backend> device_;
  gpu::DeviceInfo info_;
  std::shared_ptr<Verdicts> verdicts_;
};

}  // namespace

std::string Verdicts::fault(Backend& device, const Plan& small, KernelLevel kernels) {
  const std::lock_guard lock(mutex_);
  for (const Verdict& verdict : known_) {
    if (verdict.kernels == kernels && verdict.plan == small) return verdict.fault;
  }
  known_.push_back({small, kernels, find_fault(device, small, kernels)});
  return known_.back().fault;
}

std::string describe(const gpu::DeviceInfo& info) {
  return std::string("the ") + gpu::api_name(info.api) + " device " + info.name + " (driver " +
         info.driver + ")";
}

std::shared_ptr<Backend> with_self_check(std::shared_ptr<Backend> device, gpu::DeviceInfo info,
                                         std::shared_ptr<Verdicts> verdicts) {
  if (gpu::number_from_environment("ZESCALE_SKIP_DEVICE_CHECK").value_or(0) != 0) return device;
  return std::make_shared<CheckedBackend>(std::move(device), std::move(info), std::move(verdicts));
}

}  // namespace zescale
