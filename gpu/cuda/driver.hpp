// The part of CUDA's driver API that is used, as libcuda.so.1 exports it. Only the toolkit has a
// header for it, and the build does without the toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace zescale::gpu::cuda {

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.

using CUdevice = int;
using CUdeviceptr = std::uint64_t;
using CUcontext = struct CUctx_st*;
using CUevent = struct CUevent_st*;
using CUfunction = struct CUfunc_st*;
using CUmodule = struct CUmod_st*;
using CUstream = struct CUstream_st*;

enum CUresult : int {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_DEVICE_UNAVAILABLE = 46,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
  CUDA_ERROR_INVALID_PTX = 218,
  CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
  CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
  CUDA_ERROR_JIT_COMPILATION_DISABLED = 223,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
  CUDA_ERROR_LAUNCH_FAILED = 719,
};

enum CUdevice_attribute : int {
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
};

enum CUmemorytype : int { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2 };

inline constexpr unsigned CU_STREAM_NON_BLOCKING = 1;
inline constexpr unsigned CU_EVENT_DISABLE_TIMING = 2;

// The driver's structure has the same fields, not nested.
struct CUDA_MEMCPY2D {
  struct Side {
    std::size_t x_bytes = 0;
    std::size_t y = 0;
    CUmemorytype type = CU_MEMORYTYPE_HOST;
    void* host = nullptr;
    CUdeviceptr device = 0;
    void* array = nullptr;
    std::size_t pitch = 0;
  };

  Side from;
  Side to;
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
};

inline constexpr int CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6;

struct CUlaunchAttribute {
  int id = 0;
  alignas(8) std::array<int, 16> value{};
};

struct CUlaunchConfig {
  std::array<unsigned, 3> groups{};
  std::array<unsigned, 3> group{};
  unsigned local_bytes = 0;
  CUstream stream = nullptr;
  const CUlaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

// From CUDA 11.8, which is also the first to know Hopper.
using LaunchKernelEx = CUresult(const CUlaunchConfig*, CUfunction, void** arguments, void** extra);

// NOLINTEND(readability-identifier-naming)

// A function's name, the suffix of the version that is meant, and its parameters.
// clang-format off
#define ZESCALE_CUDA_FUNCTIONS(X) \
  X(cuCtxGetDevice, , (CUdevice*)) \
  X(cuCtxPopCurrent, _v2, (CUcontext*)) \
  X(cuCtxPushCurrent, _v2, (CUcontext)) \
  X(cuCtxSynchronize, , ()) \
  X(cuDeviceGet, , (CUdevice*, int ordinal)) \
  X(cuDeviceGetAttribute, , (int*, CUdevice_attribute, CUdevice)) \
  X(cuDeviceGetCount, , (int*)) \
  X(cuDeviceGetName, , (char*, int room, CUdevice)) \
  X(cuDevicePrimaryCtxRelease, _v2, (CUdevice)) \
  X(cuDevicePrimaryCtxRetain, , (CUcontext*, CUdevice)) \
  X(cuDeviceTotalMem, _v2, (std::size_t*, CUdevice)) \
  X(cuDriverGetVersion, , (int*)) \
  X(cuEventCreate, , (CUevent*, unsigned flags)) \
  X(cuEventDestroy, _v2, (CUevent)) \
  X(cuEventElapsedTime, , (float* milliseconds, CUevent start, CUevent end)) \
  X(cuEventQuery, , (CUevent)) \
  X(cuEventRecord, , (CUevent, CUstream)) \
  X(cuGetErrorString, , (CUresult, const char**)) \
  X(cuInit, , (unsigned flags)) \
  X(cuLaunchKernel, , (CUfunction, unsigned groups_x, unsigned groups_y, unsigned groups_z, \
                       unsigned group_x, unsigned group_y, unsigned group_z, \
                       unsigned local_bytes, CUstream, void** arguments, void** extra)) \
  X(cuMemAlloc, _v2, (CUdeviceptr*, std::size_t)) \
  X(cuMemAllocHost, _v2, (void**, std::size_t)) \
  X(cuMemFree, _v2, (CUdeviceptr)) \
  X(cuMemFreeHost, , (void*)) \
  X(cuMemcpy2DAsync, _v2, (const CUDA_MEMCPY2D*, CUstream)) \
  X(cuMemcpyDtoHAsync, _v2, (void*, CUdeviceptr, std::size_t, CUstream)) \
  X(cuMemcpyHtoDAsync, _v2, (CUdeviceptr, const void*, std::size_t, CUstream)) \
  X(cuModuleGetFunction, , (CUfunction*, CUmodule, const char* name)) \
  X(cuModuleLoadData, , (CUmodule*, const void* ptx)) \
  X(cuModuleUnload, , (CUmodule)) \
  X(cuStreamCreate, , (CUstream*, unsigned flags)) \
  X(cuStreamDestroy, _v2, (CUstream)) \
  X(cuStreamWaitEvent, , (CUstream, CUevent, unsigned flags))
// clang-format on

}  // namespace zescale::gpu::cuda
