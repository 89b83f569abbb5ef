#pragma once

#include <functional>

#include "gpu/device_info.hpp"

namespace zescale::gpu {

// Asks `done`, which must not block, until it says yes, and sleeps in between: the drivers' own
// waits spin, and never give up. Throws Error(device_lost) after ZESCALE_GPU_TIMEOUT_MS, by default
// 10 seconds on a GPU and 5 minutes on a device that is not one.
void await(const DeviceInfo& device, const std::function<bool()>& done);

}  // namespace zescale::gpu
