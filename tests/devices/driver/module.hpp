#pragma once

#include <CL/cl.h>

#include "tests/devices/driver/object.hpp"
#include "tests/devices/driver/spirv.hpp"

namespace zescale::test_device {

struct Module : Object {
  static constexpr const char* name = "module";

  cl_program program = nullptr;
  ModuleOutline outline;
};

}  // namespace zescale::test_device
