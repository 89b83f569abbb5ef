#pragma once

#include <memory>

#include "gpu/cl/device.hpp"

namespace zescale::gpu::cl {

// One in-order queue, on which recordings are replayed.
std::unique_ptr<Lane> open_lane(ClDevice& device);

// clFinish(), but bounded. False if the queue may still be running.
bool drain(const DeviceInfo& device, cl_command_queue queue) noexcept;

}  // namespace zescale::gpu::cl
