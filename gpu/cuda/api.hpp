// CUDA's entry points, errors and handles.
#pragma once

#include <memory>
#include <type_traits>

#include "gpu/cuda/driver.hpp"

namespace zescale::gpu::cuda {

struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares.
#define ZESCALE_CUDA_MEMBER(name, version, parameters) CUresult(*name) parameters = nullptr;
  ZESCALE_CUDA_FUNCTIONS(ZESCALE_CUDA_MEMBER)
#undef ZESCALE_CUDA_MEMBER
  LaunchKernelEx* cuLaunchKernelEx = nullptr;  // NOLINT(readability-identifier-naming)
};

// Opens and starts the driver at first use. Throws Error(unavailable) if it is missing or unusable.
const Functions& api();

// Throws the Error that a failure stands for.
void check(CUresult result, const char* call);

#define ZESCALE_CUDA_CALL(name, ...) \
  ::zescale::gpu::cuda::check(::zescale::gpu::cuda::api().name(__VA_ARGS__), #name)

// Makes a context current on this thread, and leaves the thread as it was.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) { ZESCALE_CUDA_CALL(cuCtxPushCurrent, context); }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();
};

// The driver's device pointers are integers. This makes one a handle like the others.
using Allocation = struct DeviceBytes*;

// Each releases in its context.
struct Release {
  CUcontext context = nullptr;

  void operator()(Allocation memory) const;
  void operator()(void* pinned) const;
  void operator()(CUevent event) const;
  void operator()(CUmodule module) const;
  void operator()(CUstream stream) const;
};

template <typename Raw>
using Handle = std::unique_ptr<std::remove_pointer_t<Raw>, Release>;

// For a function that takes a pointer to its result first.
template <typename Raw, typename Result, typename... Parameters>
Handle<Raw> create(CUcontext context, const char* name,
                   CUresult (*function)(Result*, Parameters...),
                   std::type_identity_t<Parameters>... arguments) {
  const CurrentContext current(context);
  Result result{};
  check(function(&result, arguments...), name);
  return {reinterpret_cast<Raw>(result), {context}};  // NOLINT(performance-no-int-to-ptr)
}

#define ZESCALE_CUDA_CREATE(Raw, context, name, ...) \
  ::zescale::gpu::cuda::create<Raw>(context, #name, ::zescale::gpu::cuda::api().name, __VA_ARGS__)

}  // namespace zescale::gpu::cuda
