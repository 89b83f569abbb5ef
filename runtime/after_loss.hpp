// What a lost device's pinned memory held is lost with it.
#pragma once

#include <memory>
#include <string>

#include "core/backend.hpp"
#include "core/error.hpp"

namespace zescale {

// Thrown by Stream::wait() for a job that was left out. Unlike after other failures, the stream
// goes on.
class InputLost : public Error {
 public:
  explicit InputLost(const std::string& message) : Error(ErrorKind::device_lost, message) {}
};

// More than a `queue` holds by default.
inline constexpr int most_lost_inputs = 256;

// `stream`, but it leaves out each job with an input in pinned memory. Past most_lost_inputs of
// them, submit() throws Error(device_lost) with the text `loss`.
std::unique_ptr<Stream> after_loss(std::unique_ptr<Stream> stream, const std::string& loss);

}  // namespace zescale
