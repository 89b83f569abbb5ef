#include "gpu/cuda/api.hpp"

#include <string>

#include "core/error.hpp"
#include "gpu/loader.hpp"

namespace zescale::gpu::cuda {
namespace {

constexpr const char* remedy = "CUDA needs an NVIDIA GPU and its driver (on Debian, libcuda1)";

std::string describe(const Functions& functions, CUresult result, const char* call) {
  const char* text = nullptr;
  functions.cuGetErrorString(result, &text);
  return std::string(call) + ": " + (text != nullptr ? text : "the device failed") +
         " (CUDA error " + std::to_string(result) + ")";
}

Functions load() {
  const Loader loader("libcuda.so.1", remedy);
  Functions functions;
#define ZESCALE_CUDA_REQUIRE(name, version, parameters) \
  functions.name = loader.require<std::remove_pointer_t<decltype(functions.name)>>(#name #version);
  ZESCALE_CUDA_FUNCTIONS(ZESCALE_CUDA_REQUIRE)
  functions.cuLaunchKernelEx = loader.find<LaunchKernelEx>("cuLaunchKernelEx");
  if (const CUresult result = functions.cuInit(0); result != CUDA_SUCCESS) {
    throw Error(ErrorKind::unavailable, describe(functions, result, "cuInit") + ": " + remedy);
  }
  return functions;
}

ErrorKind kind_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return ErrorKind::out_of_memory;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_NO_DEVICE:
      return ErrorKind::unavailable;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return ErrorKind::unsupported;
    default:
      return ErrorKind::device_lost;
  }
}

void pop() {
  CUcontext popped = nullptr;
  api().cuCtxPopCurrent(&popped);
}

// Only a driver that is shutting down refuses the context, and it frees everything itself.
template <typename Raw>
void release_in(CUcontext context, CUresult (*function)(Raw), Raw raw) {
  if (api().cuCtxPushCurrent(context) != CUDA_SUCCESS) return;
  function(raw);
  pop();
}

}  // namespace

const Functions& api() {
  static const Functions functions = load();
  return functions;
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) throw Error(kind_of(result), describe(api(), result, call));
}

CurrentContext::~CurrentContext() { pop(); }

void Release::operator()(Allocation memory) const {
  release_in(context, api().cuMemFree, reinterpret_cast<CUdeviceptr>(memory));
}
void Release::operator()(void* pinned) const { release_in(context, api().cuMemFreeHost, pinned); }
void Release::operator()(CUevent event) const { release_in(context, api().cuEventDestroy, event); }
void Release::operator()(CUmodule module) const {
  release_in(context, api().cuModuleUnload, module);
}
void Release::operator()(CUstream stream) const {
  release_in(context, api().cuStreamDestroy, stream);
}

}  // namespace zescale::gpu::cuda
