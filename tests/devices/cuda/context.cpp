#include "tests/devices/cuda/context.hpp"

#include <cstdio>
#include <cstring>
#include <map>

namespace zescale::test_device::cuda {
namespace {

constexpr std::size_t memory_bytes = std::size_t{4} << 30;
constexpr std::size_t uuid_bytes = 16;

std::map<const void*, std::shared_ptr<Object>>& handles() {
  static auto* const known = new std::map<const void*, std::shared_ptr<Object>>;
  return *known;
}

// Plain data, since calls arrive after a thread's destructors have run.
thread_local CUcontext stack[16];
thread_local std::size_t stack_depth = 0;

CUcontext primary = nullptr;
int primary_references = 0;

void require_device(CUdevice device) { require(device == 0, "there is no such device"); }

void count_devices(int* count) { *count = 1; }

void get_device(CUdevice* device, int ordinal) {
  require_device(ordinal);
  *device = 0;
}

void get_name(char* name, int room, CUdevice device) {
  require_device(device);
  std::snprintf(name, room, "CUDA test device");
}

void get_uuid(char* uuid, CUdevice device) {
  require_device(device);
  std::memset(uuid, 1, uuid_bytes);
}

void get_memory(std::size_t* bytes, CUdevice device) {
  require_device(device);
  *bytes = memory_bytes;
}

// What is not listed, such as virtual memory and memory pools, it lacks.
void get_attribute(int* value, int attribute, CUdevice device) {
  require_device(device);
  constexpr int texture_alignment = 14;
  constexpr int unified_addressing = 41;
  const std::map<int, int> values{{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                                  {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
                                  {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
                                  {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
                                  {texture_alignment, 512},
                                  {unified_addressing, 1},
                                  {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability()}};
  *value = values.contains(attribute) ? values.at(attribute) : 0;
}

void can_access_peer(int* can, CUdevice device, CUdevice peer) {
  require_device(device);
  require_device(peer);
  *can = 0;
}

void push(CUcontext context) {
  find_anywhere<Context>(context);
  require(stack_depth < std::size(stack), "contexts are pushed and not popped");
  stack[stack_depth++] = context;
  ledger().created("pushed context");
}

void pop(CUcontext* context) {
  require(stack_depth > 0, "no context is current");
  --stack_depth;
  if (context != nullptr) *context = stack[stack_depth];
  ledger().destroyed("pushed context");
}

CUcontext make_context(CUdevice device) {
  require_device(device);
  ledger().created(Context::name);
  return static_cast<CUcontext>(add_handle(std::make_shared<Context>()));
}

void create_context(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  push(*context = make_context(device));
}

void end_context(CUcontext handle) {
  const auto context = find_anywhere<Context>(handle);
  require(context->objects == 0, "objects of the context are still live");
  finish(context->all);  // What is left may use memory that was freed.
  remove_handle(handle);
  ledger().destroyed(Context::name);
}

void destroy_context(CUcontext context) {
  require(context != primary, "this is the primary context");
  if (stack_depth > 0 && stack[stack_depth - 1] == context) pop(nullptr);
  end_context(context);
}

void retain_primary(CUcontext* context, CUdevice device) {
  if (primary_references++ == 0) primary = make_context(device);
  *context = primary;
}

void release_primary(CUdevice device) {
  require_device(device);
  require(primary_references > 0, "the primary context is not retained");
  if (--primary_references == 0) end_context(primary);
}

void get_context_device(CUdevice* device) {
  current_context();
  *device = 0;
}

void get_limit(std::size_t* value, int /*limit*/) {
  current_context();
  *value = 1024;
}

void synchronize_context() { finish(current_context()->all); }

}  // namespace

std::shared_ptr<Context> current_context() {
  require(stack_depth > 0, "no context is current");
  return find_anywhere<Context>(stack[stack_depth - 1]);
}

void adopt(Object& object, const char* kind) {
  object.context = current_context();
  object.kind = kind;
  ++object.context->objects;
  ledger().created(kind);
}

void disown(const Object& object) {
  --object.context->objects;
  ledger().destroyed(object.kind);
}

void* add_handle(std::shared_ptr<Object> object) {
  static std::uintptr_t last = 0x1000;
  void* handle = reinterpret_cast<void*>(++last);  // NOLINT(performance-no-int-to-ptr)
  handles()[handle] = std::move(object);
  return handle;
}

std::shared_ptr<Object> find_handle(const void* handle) {
  const auto found = handles().find(handle);
  return found != handles().end() ? found->second : nullptr;
}

void remove_handle(const void* handle) { handles().erase(handle); }

ZESCALE_EXPORT(cuCtxCreate, _v2, create_context)
ZESCALE_EXPORT(cuCtxDestroy, _v2, destroy_context)
ZESCALE_EXPORT(cuCtxGetDevice, , get_context_device)
ZESCALE_EXPORT(cuCtxGetLimit, , get_limit)
ZESCALE_EXPORT(cuCtxPopCurrent, _v2, pop)
ZESCALE_EXPORT(cuCtxPushCurrent, _v2, push)
ZESCALE_EXPORT(cuCtxSynchronize, , synchronize_context)
ZESCALE_EXPORT(cuDeviceCanAccessPeer, , can_access_peer)
ZESCALE_EXPORT(cuDeviceGet, , get_device)
ZESCALE_EXPORT(cuDeviceGetAttribute, , get_attribute)
ZESCALE_EXPORT(cuDeviceGetCount, , count_devices)
ZESCALE_EXPORT(cuDeviceGetName, , get_name)
ZESCALE_EXPORT(cuDeviceGetUuid, , get_uuid)
ZESCALE_EXPORT(cuDeviceGetUuid, _v2, get_uuid)
ZESCALE_EXPORT(cuDevicePrimaryCtxRelease, _v2, release_primary)
ZESCALE_EXPORT(cuDevicePrimaryCtxRetain, , retain_primary)
ZESCALE_EXPORT(cuDeviceTotalMem, _v2, get_memory)

}  // namespace zescale::test_device::cuda
