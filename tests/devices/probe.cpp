#include "tests/devices/probe.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

namespace zescale::test_device {

Probe& probe() {
  const char* path = std::getenv("ZESCALE_TEST_PROBE");
  if (!path) throw std::runtime_error("This test must run under tools/on-device");
  void* library = dlopen(path, RTLD_NOW);
  void* entry = library ? dlsym(library, "zescale_test_probe") : nullptr;
  if (!entry) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&zescale_test_probe)>(entry)();
}

}  // namespace zescale::test_device
