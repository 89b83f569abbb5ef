// Intel's real driver builds every embedded kernel, and none spills registers. For intel-dry.
#include <level_zero/ze_api.h>

#include <string>
#include <vector>

#include "gpu/ze/device.hpp"
#include "tests/support/check.hpp"

namespace zescale::gpu::ze {
namespace {

void test_module(const kernels::Module& module) {
  ZeDevice device(find_adapters().at(0));
  ze_module_handle_t built = device.module(module);
  std::uint32_t count = 0;
  check("zeModuleGetKernelNames", zeModuleGetKernelNames(built, &count, nullptr));
  g_assert_cmpuint(count, >, 0);
  std::vector<const char*> names(count);
  check("zeModuleGetKernelNames", zeModuleGetKernelNames(built, &count, names.data()));
  for (const char* name : names) {
    const auto kernel = device.make_kernel(module, name);
    auto properties = blank<ze_kernel_properties_t>(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
    check("zeKernelGetProperties", zeKernelGetProperties(kernel.get(), &properties));
    g_test_message("%s on %s: %u lanes, %u bytes of private memory", name,
                   device.info().name.c_str(), properties.maxSubgroupSize,
                   properties.privateMemSize);
    if (properties.spillMemSize > 0) {
      test::fail(name + (" spills " + std::to_string(properties.spillMemSize)) + " bytes");
    }
  }
}

}  // namespace
}  // namespace zescale::gpu::ze

int main(int argc, char** argv) {
  g_test_init(&argc, &argv, nullptr);
  for (const auto& module : zescale::kernels::modules()) {
    zescale::test::add("/spills/" + std::string(module.name),
                       [&module] { zescale::gpu::ze::test_module(module); });
  }
  return g_test_run();
}
