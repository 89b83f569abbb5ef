#include "tests/devices/cuda/entry.hpp"

#include <cstdlib>
#include <string_view>

#include "tests/devices/cuda/work.hpp"

namespace zescale::test_device::cuda {
namespace {

std::mutex driver_mutex;
const char* current_function = "";
bool initialised = false;

void initialise(unsigned flags) {
  require(flags == 0, "the flags must be 0");
  initialised = true;
}

void describe_error(CUresult result, const char** text) {
  *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "the test device failed";
}

void get_version(int* version) { *version = 12000; }

void refuse() { reject("the stand-in does not implement it"); }

}  // namespace

void reject(const std::string& what) { violation(current_function + (": " + what)); }

int capability() {
  const char* words = std::getenv("ZESCALE_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  return words != nullptr && std::string_view(words) == "old-api" ? 5 : 9;
}

std::unique_lock<std::mutex> lock_driver(const char* function) {
  std::unique_lock lock(driver_mutex);
  current_function = function;
  return lock;
}

std::optional<CUresult> intercept() {
  const std::string_view name = current_function;
  const bool describes = name.starts_with("cuGetError");
  require(initialised || describes || name == "cuInit" || name == "cuDriverGetVersion",
          "cuInit has not succeeded");
  // A release needs its context, so pushing and popping one cannot fail either.
  const bool releases = describes || name.ends_with("Destroy") || name.ends_with("Release") ||
                        name.ends_with("Unload") || name.ends_with("Current") ||
                        name.starts_with("cuMemFree");
  const FaultKind fault = ledger().enter(current_function, releases);
  if (ledger().lost()) drop_work();
  if (fault == FaultKind::none) return std::nullopt;
  if (fault == FaultKind::skip) return CUDA_SUCCESS;
  return fault == FaultKind::memory ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_LAUNCH_FAILED;
}

ZESCALE_EXPORT(cuInit, , initialise)
ZESCALE_EXPORT(cuGetErrorName, , describe_error)
ZESCALE_EXPORT(cuGetErrorString, , describe_error)
ZESCALE_EXPORT(cuDriverGetVersion, , get_version)

// GStreamer's CUDA library does not load without these.
#define ZESCALE_REFUSE(name) ZESCALE_EXPORT(name, , refuse)
ZESCALE_REFUSE(cuCtxDisablePeerAccess)
ZESCALE_REFUSE(cuCtxEnablePeerAccess)
ZESCALE_REFUSE(cuCtxSetLimit)
ZESCALE_REFUSE(cuGLGetDevices)
ZESCALE_REFUSE(cuGLGetDevices_v2)
ZESCALE_REFUSE(cuGraphicsEGLRegisterImage)
ZESCALE_REFUSE(cuGraphicsGLRegisterBuffer)
ZESCALE_REFUSE(cuGraphicsGLRegisterImage)
ZESCALE_REFUSE(cuGraphicsMapResources)
ZESCALE_REFUSE(cuGraphicsResourceGetMappedEglFrame)
ZESCALE_REFUSE(cuGraphicsResourceGetMappedPointer_v2)
ZESCALE_REFUSE(cuGraphicsResourceSetMapFlags_v2)
ZESCALE_REFUSE(cuGraphicsSubResourceGetMappedArray)
ZESCALE_REFUSE(cuGraphicsUnmapResources)
ZESCALE_REFUSE(cuGraphicsUnregisterResource)
ZESCALE_REFUSE(cuIpcCloseMemHandle)
ZESCALE_REFUSE(cuIpcGetEventHandle)
ZESCALE_REFUSE(cuIpcGetMemHandle)
ZESCALE_REFUSE(cuIpcOpenEventHandle)
ZESCALE_REFUSE(cuIpcOpenMemHandle)
ZESCALE_REFUSE(cuIpcOpenMemHandle_v2)
ZESCALE_REFUSE(cuMemsetD2D16Async)
ZESCALE_REFUSE(cuMemsetD2D16_v2)
ZESCALE_REFUSE(cuMemsetD2D32Async)
ZESCALE_REFUSE(cuMemsetD2D32_v2)
ZESCALE_REFUSE(cuMemsetD2D8Async)
ZESCALE_REFUSE(cuMemsetD2D8_v2)
ZESCALE_REFUSE(cuTexObjectCreate)
ZESCALE_REFUSE(cuTexObjectDestroy)

}  // namespace zescale::test_device::cuda
