// What zescale-info finds out.
#pragma once

#include <string>
#include <vector>

#include "gpu/device_info.hpp"

namespace zescale::info {

struct Check {
  enum class Result { ok, mismatch, error, skipped };

  std::string name;
  std::string kernels;
  Result result = Result::ok;
  std::string detail;  // What went wrong, or why it was skipped.
  // For each run: by the host's clock with the transfers, and by the device's without. 0 if
  // unknown.
  double host_microseconds = 0;
  double device_microseconds = 0;

  [[nodiscard]] bool failed() const {
    return result == Result::mismatch || result == Result::error;
  }
};

struct Gpu {
  gpu::DeviceInfo info;
  std::vector<Check> checks;
};

struct GpuBackend {
  gpu::Api api = gpu::Api::opencl;
  std::string unavailable;  // Why there are no devices.
  std::vector<Gpu> devices;
};

struct Cpu {
  std::string name;
  int threads = 0;
  std::vector<std::string> instruction_sets;
  std::vector<Check> checks;
};

struct Survey {
  std::string system;
  std::vector<GpuBackend> backends;
  Cpu cpu;
  bool checked = false;

  // The name of the back end that backend=auto tries first.
  [[nodiscard]] const char* automatic() const;
  [[nodiscard]] int count(Check::Result result) const;
  [[nodiscard]] int failures() const {
    return count(Check::Result::mismatch) + count(Check::Result::error);
  }
};

Survey survey(bool check);

const char* result_name(Check::Result result);
std::vector<std::string> image_format_names(const gpu::DeviceInfo& info);
std::string as_text(const Survey& survey);
std::string as_json(const Survey& survey);

}  // namespace zescale::info
