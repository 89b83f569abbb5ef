#pragma once

#include <functional>
#include <memory>

#include "core/backend.hpp"
#include "core/error.hpp"

namespace zescale {

// Told why the first stream failed, once that is destroyed. Returns the one to go on with.
using OpenSpare = std::function<std::unique_ptr<Stream>(const Error& cause)>;

// Runs jobs on `stream` until it fails, and then on a spare, starting again with those in flight.
std::unique_ptr<Stream> with_hand_over(std::unique_ptr<Stream> stream, OpenSpare open_spare);

}  // namespace zescale
