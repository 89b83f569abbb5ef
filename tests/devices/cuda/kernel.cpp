// Modules and launches. It knows this build's PTX, and runs the same module's OpenCL C in its
// place.
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <string_view>
#include <vector>

#include "gpu/cuda/early_launch.hpp"
#include "kernels/modules.hpp"
#include "tests/devices/cuda/stream.hpp"
#include "tests/devices/cuda/watch.hpp"

namespace zescale::test_device::cuda {
namespace {

constexpr std::size_t most_items_in_group = 1024;
constexpr std::size_t most_groups_down = 65535;

void check_cl(cl_int status, const char* function) {
  if (status != CL_SUCCESS) reject(function + (" failed with " + std::to_string(status)));
}

// It keeps what it has built until exit, for tests that open the device hundreds of times.
class Processor {
 public:
  Processor() {
    cl_platform_id platform = nullptr;
    require(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS &&
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device_, nullptr) == CL_SUCCESS,
            "there is no CPU OpenCL runtime to run kernels on; install pocl-opencl-icd");
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueueWithProperties(context_, device_, nullptr, nullptr);
  }

  cl_kernel kernel(const kernels::Module& module, const std::string& name) {
    cl_kernel& kernel = kernels_[{&module, name}];
    if (kernel != nullptr) return kernel;
    const char* text = module.source.data();
    const std::size_t length = module.source.size();
    cl_program program = clCreateProgramWithSource(context_, 1, &text, &length, nullptr);
    check_cl(clBuildProgram(program, 1, &device_, "-cl-std=CL1.2 -w", nullptr, nullptr),
             "clBuildProgram");
    kernel = clCreateKernel(program, name.c_str(), nullptr);
    return kernel;
  }

  [[nodiscard]] cl_command_queue queue() const { return queue_; }

 private:
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  std::map<std::pair<const kernels::Module*, std::string>, cl_kernel> kernels_;
};

Processor& processor() {
  static auto* const instance = new Processor;
  return *instance;
}

struct Module : Object {
  static constexpr const char* name = "module";

  const kernels::Module* code = nullptr;
  bool awaits_earlier_kernels = false;
  std::map<std::string, void*> functions;
  Operations launches;
};

struct Function : Object {
  static constexpr const char* name = "function";

  std::shared_ptr<Module> module;
  cl_kernel kernel = nullptr;
  std::vector<bool> takes_pointer;  // The other parameters have 32 bits.
};

CUresult load_module(CUmodule* handle, const char* ptx) {
  const auto all = kernels::modules();
  const auto found = std::ranges::find_if(all, [&](const kernels::Module& module) {
    if (module.ptx == nullptr) return false;
    return std::strcmp(module.ptx, ptx) == 0 ||
           (capability() >= early_launch_capability && may_launch_early(module.ptx) &&
            with_early_launch(module.ptx) == ptx);
  });
  if (found == all.end()) return CUDA_ERROR_INVALID_PTX;
  auto& module = create<Module>(handle);
  module.code = &*found;
  module.awaits_earlier_kernels = std::strstr(ptx, "\tgriddepcontrol.wait;") != nullptr;
  return CUDA_SUCCESS;
}

void unload_module(CUmodule handle) {
  const auto module = find<Module>(handle);
  require(!has_pending(module->launches), "a kernel of the module has not finished");
  for (const auto& [name, function] : module->functions) remove_handle(function);
  destroy<Module>(handle);
}

std::vector<bool> read_parameters(std::string_view ptx, const std::string& name) {
  const std::size_t entry = ptx.find(".entry " + name + "(");
  require(entry != std::string_view::npos, "the PTX has no such kernel");
  const std::string_view list = ptx.substr(entry, ptx.find(')', entry) - entry);
  std::vector<bool> pointers;
  for (std::size_t at = 0; (at = list.find(".param ", at + 1)) != std::string_view::npos;) {
    pointers.push_back(list.substr(at).starts_with(".param .u64"));
  }
  return pointers;
}

void get_function(CUfunction* handle, CUmodule module_handle, const char* name) {
  const auto module = find<Module>(module_handle);
  void*& known = module->functions[name];
  if (known == nullptr) {
    const auto function = std::make_shared<Function>();
    function->context = module->context;
    function->module = module;
    function->takes_pointer = read_parameters(module->code->ptx, name);
    function->kernel = processor().kernel(*module->code, name);
    known = add_handle(function);
  }
  *handle = static_cast<CUfunction>(known);
}

using Triple = std::array<std::size_t, 3>;

struct Launch {
  std::shared_ptr<Function> function;
  Triple items;
  Triple group;
  std::vector<void*> values;  // A number lies in the first bytes.

  void operator()() const {
    for (cl_uint i = 0; i < values.size(); ++i) {
      check_cl(function->takes_pointer[i]
                   ? clSetKernelArgSVMPointer(function->kernel, i, values[i])
                   : clSetKernelArg(function->kernel, i, sizeof(cl_uint), &values[i]),
               "clSetKernelArg");
    }
    watch_kernel(*function->context, [this] {
      check_cl(clEnqueueNDRangeKernel(processor().queue(), function->kernel, 3, nullptr,
                                      items.data(), group.data(), 0, nullptr, nullptr),
               "clEnqueueNDRangeKernel");
      check_cl(clFinish(processor().queue()), "clFinish");
    });
  }
};

void launch_kernel(CUfunction handle, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned group_x, unsigned group_y, unsigned group_z, unsigned local_bytes,
                   CUstream stream, void** arguments, void** extra) {
  const auto function = find<Function>(handle);
  const Triple group{group_x, group_y, group_z};
  const Triple items{groups_x * group[0], groups_y * group[1], groups_z * group[2]};
  require(std::ranges::count(items, 0) == 0, "the launch is empty");
  require(group[0] * group[1] * group[2] <= most_items_in_group &&
              std::max(groups_y, groups_z) <= most_groups_down,
          "the launch is too large");
  require(local_bytes == 0 && extra == nullptr, "the stand-in lacks these arguments");
  Launch launch{function, items, group, {}};
  for (const bool pointer : function->takes_pointer) {
    std::memcpy(&launch.values.emplace_back(), *arguments++,
                pointer ? sizeof(void*) : sizeof(cl_uint));
  }
  merge(function->module->launches, {*enqueue(stream, "a kernel", launch).rbegin()});
}

void launch_early(const CUlaunchConfig* config, CUfunction handle, void** arguments, void** extra) {
  require(config->attribute_count == 1 &&
              config->attributes->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
          "the stand-in lacks these attributes");
  require(find<Function>(handle)->module->awaits_earlier_kernels,
          "the kernel does not wait for the one before it");
  const auto [x, y, z] = config->groups;
  launch_kernel(handle, x, y, z, config->group[0], config->group[1], config->group[2],
                config->local_bytes, config->stream, arguments, extra);
}

}  // namespace

ZESCALE_EXPORT(cuLaunchKernel, , launch_kernel)
ZESCALE_EXPORT(cuLaunchKernelEx, , launch_early)
ZESCALE_EXPORT(cuModuleGetFunction, , get_function)
ZESCALE_EXPORT(cuModuleLoadData, , load_module)
ZESCALE_EXPORT(cuModuleUnload, , unload_module)

}  // namespace zescale::test_device::cuda
