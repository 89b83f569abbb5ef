#pragma once

#include <stdexcept>
#include <string>

namespace zescale {

enum class ErrorKind {
  invalid,        // The request is wrong, whatever would run it.
  unavailable,    // The loader, driver or device is not there.
  unsupported,    // This device cannot do this job; another may.
  out_of_memory,  // On the host or on the device.
  device_lost,    // The device failed, or did not answer in time.
};

// The one exception type of the project, beside std::bad_alloc. Its text is shown to users.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace zescale
