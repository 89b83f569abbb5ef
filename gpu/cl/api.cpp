#include "gpu/cl/api.hpp"

#include <string>

#include "core/error.hpp"
#include "gpu/loader.hpp"

namespace zescale::gpu::cl {
namespace {

Functions load() {
  const Loader loader("libOpenCL.so.1",
                      "install the OpenCL loader (Debian: ocl-icd-libopencl1) and a driver");
  Functions functions;
#define ZESCALE_CL_REQUIRE(name) functions.name = loader.require<decltype(::name)>(#name);
#define ZESCALE_CL_FIND(name) functions.name = loader.find<decltype(::name)>(#name);
  ZESCALE_CL_FUNCTIONS(ZESCALE_CL_REQUIRE)
  ZESCALE_CL_SVM_FUNCTIONS(ZESCALE_CL_FIND)
  return functions;
}

struct Meaning {
  ErrorKind kind;
  const char* text;
};

Meaning meaning(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      return {ErrorKind::out_of_memory, "out of device memory"};
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MAP_FAILURE:
      return {ErrorKind::out_of_memory, "out of host memory"};
    case CL_DEVICE_NOT_FOUND:
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_COMPILER_NOT_AVAILABLE:
      return {ErrorKind::unavailable, "the device is not available"};
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
    case CL_INVALID_IMAGE_SIZE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_BUILD_PROGRAM_FAILURE:
      return {ErrorKind::unsupported, "the device does not support this"};
    case CL_OUT_OF_RESOURCES:
      return {ErrorKind::device_lost, "the device failed or is out of resources"};
    default:
      return {ErrorKind::device_lost, "the device failed"};
  }
}

}  // namespace

const Functions& api() {
  static const Functions functions = load();
  return functions;
}

void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  const auto [kind, text] = meaning(status);
  throw Error(kind,
              std::string(call) + ": " + text + " (OpenCL error " + std::to_string(status) + ")");
}

}  // namespace zescale::gpu::cl
