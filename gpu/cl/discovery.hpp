#pragma once

#include <vector>

#include "gpu/cl/api.hpp"
#include "gpu/device_info.hpp"

namespace zescale::gpu::cl {

// GPUs first. Throws Error(unavailable) if there is none of any kind.
std::vector<cl_device_id> find_devices();

Handle<cl_context> make_context(cl_device_id device);

// With a null context it says nothing of images.
DeviceInfo describe(cl_device_id device, cl_context context);

cl_image_format native_format(ImageFormat format);

}  // namespace zescale::gpu::cl
