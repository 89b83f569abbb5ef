// The CPU OpenCL runtime that executes the driver's kernels.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <span>
#include <string>

namespace zescale::test_device {

struct Processor {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::string name;
  bool takes_spirv = false;  // Or else SPIR.
  bool subgroups = false;    // Intel's, with block reads and shuffles.
};

const Processor& processor();

// A failure of the runtime is a violation.
void check_cl(cl_int status, const char* function);

// Null, with the reason in `log`, if the runtime cannot build it. Programs are kept until exit, so
// that tests which open the device hundreds of times compile once.
cl_program build_program(std::span<const std::uint8_t> spirv, std::string& log);

}  // namespace zescale::test_device
