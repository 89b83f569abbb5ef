#include "gpu/cl/discovery.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "core/error.hpp"
#include "gpu/device.hpp"
#include "kernels/parameters.h"

namespace zescale::gpu::cl {
namespace {

template <typename T>
T property(cl_device_id device, cl_device_info name) {
  T value{};
  ZESCALE_CL_CALL(clGetDeviceInfo, device, name, sizeof(T), &value, nullptr);
  return value;
}

template <typename T>
std::vector<T> list_property(cl_device_id device, cl_device_info name) {
  std::size_t bytes = 0;
  ZESCALE_CL_CALL(clGetDeviceInfo, device, name, 0, nullptr, &bytes);
  std::vector<T> values(bytes / sizeof(T));
  if (bytes > 0) ZESCALE_CL_CALL(clGetDeviceInfo, device, name, bytes, values.data(), nullptr);
  return values;
}

std::string text_property(cl_device_id device, cl_device_info name) {
  const auto text = list_property<char>(device, name);
  return {text.begin(), std::ranges::find(text, '\0')};
}

std::string platform_name(cl_device_id device) {
  auto* platform = property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  std::size_t bytes = 0;
  ZESCALE_CL_CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, 0, nullptr, &bytes);
  std::vector<char> name(bytes + 1);
  ZESCALE_CL_CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, bytes, name.data(), nullptr);
  return name.data();
}

// Simulators claim to be every type at once.
bool is_gpu(cl_device_id device) {
  const auto type = property<cl_device_type>(device, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
}

// A kernel may not write a mapped buffer, so writing in place takes fine-grained shared memory.
bool has_fine_grained_memory(cl_device_id device) {
  cl_device_svm_capabilities svm = 0;  // OpenCL 1.2 does not know the question.
  api().clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
  return api().clSVMAlloc != nullptr && (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
}

void describe_subgroups(cl_device_id device, DeviceInfo& info) {
  const std::string extensions = text_property(device, CL_DEVICE_EXTENSIONS) + " ";
  const auto has = [&](const std::string& name) {
    return extensions.find(name + " ") != std::string::npos;
  };
  if (!has("cl_intel_required_subgroup_size")) return;
  for (const auto size : list_property<std::size_t>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
    info.subgroup_sizes.push_back(static_cast<int>(size));
  }
  info.block_io = has("cl_intel_subgroups") &&
                  std::ranges::count(info.subgroup_sizes, kernels::block_subgroup) > 0;
  info.media_block_io = info.block_io && has("cl_intel_media_block_io");
}

void describe_images(cl_device_id device, cl_context context, DeviceInfo& info) {
  if (property<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == 0) return;
  const auto limit = [&](cl_device_info name) {
    return static_cast<int>(std::min<std::size_t>(property<std::size_t>(device, name), 1 << 30));
  };
  info.max_image_side =
      std::min(limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT));
  info.max_image_slices = limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
  info.pitched_image_uploads = true;

  cl_uint count = 0;
  ZESCALE_CL_CALL(clGetSupportedImageFormats, context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 0,
                  nullptr, &count);
  if (count == 0) return;
  std::vector<cl_image_format> offered(count);
  ZESCALE_CL_CALL(clGetSupportedImageFormats, context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D,
                  count, offered.data(), nullptr);
  for (const ImageFormat format : all_image_formats) {
    const cl_image_format wanted = native_format(format);
    if (std::ranges::any_of(offered, [&](const cl_image_format& one) {
          return one.image_channel_order == wanted.image_channel_order &&
                 one.image_channel_data_type == wanted.image_channel_data_type;
        })) {
      info.image_formats.push_back(format);
    }
  }
}

// A platform that fails has no devices, and must not hide the others'.
void add_devices(cl_platform_id platform, std::vector<cl_device_id>& all) {
  cl_uint count = 0;
  if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_device_id> devices(count);
  if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) ==
      CL_SUCCESS) {
    all.insert(all.end(), devices.begin(), devices.end());
  }
}

}  // namespace

std::vector<cl_device_id> find_devices() {
  static std::mutex mutex;  // Not every loader and driver starts up safely on two threads.
  const std::scoped_lock lock(mutex);
  cl_uint count = 0;
  std::vector<cl_device_id> devices;
  if (api().clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count > 0) {
    std::vector<cl_platform_id> platforms(count);
    ZESCALE_CL_CALL(clGetPlatformIDs, count, platforms.data(), nullptr);
    for (auto* platform : platforms) add_devices(platform, devices);
  }
  if (devices.empty()) {
    throw Error(
        ErrorKind::unavailable,
        "no OpenCL device was found: install your GPU's driver (Debian: intel-opencl-icd or "
        "nvidia-opencl-icd; pocl-opencl-icd runs on the processor)");
  }
  std::stable_partition(devices.begin(), devices.end(), is_gpu);
  return devices;
}

Handle<cl_context> make_context(cl_device_id device) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(property<cl_platform_id>(device, CL_DEVICE_PLATFORM)),
      0};
  return ZESCALE_CL_CREATE(clCreateContext, properties.data(), 1, &device, nullptr, nullptr);
}

DeviceInfo describe(cl_device_id device, cl_context context) {
  DeviceInfo info;
  info.api = Api::opencl;
  info.name = text_property(device, CL_DEVICE_NAME);
  info.driver = platform_name(device) + " " + text_property(device, CL_DRIVER_VERSION);
  info.is_gpu = is_gpu(device);
  info.discrete = property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0;
  info.integrated = !info.discrete && has_fine_grained_memory(device);
  info.compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  info.memory_bytes = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_buffer_bytes = property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.local_memory_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.max_group_size =
      static_cast<int>(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  describe_subgroups(device, info);
  if (context != nullptr) describe_images(device, context, info);
  return info;
}

cl_image_format native_format(ImageFormat format) {
  constexpr std::array<cl_image_format, all_image_formats.size()> formats{
      {{CL_R, CL_UNORM_INT8},
       {CL_RG, CL_UNORM_INT8},
       {CL_RGBA, CL_UNORM_INT8},
       {CL_R, CL_UNORM_INT16},
       {CL_RG, CL_UNORM_INT16},
       {CL_RGBA, CL_UNORM_INT16}}};
  return formats.at(static_cast<std::size_t>(format));
}

std::vector<DeviceInfo> list_devices(Detail detail) {
  std::vector<DeviceInfo> devices;
  for (auto* device : find_devices()) {
    const auto context = detail == Detail::full ? make_context(device) : nullptr;
    devices.push_back(describe(device, context.get()));
  }
  return devices;
}

}  // namespace zescale::gpu::cl
