#include "tests/devices/driver/processor.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>
#include <vector>

#include "tests/devices/driver/entry.hpp"

namespace zescale::test_device {
namespace {

template <typename Query, typename... Keys>
std::string query_text(Query query, Keys... keys) {
  std::size_t size = 0;
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(keys..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

Processor open_processor() {
  std::array<cl_platform_id, 8> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    Processor found;
    if (!platform || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found.device, nullptr) != 0) {
      continue;
    }
    cl_int status = CL_SUCCESS;
    found.context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, &status);
    check_cl(status, "clCreateContext");
    found.queue = clCreateCommandQueueWithProperties(found.context, found.device, nullptr, &status);
    check_cl(status, "clCreateCommandQueueWithProperties");
    found.name = query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    const bool pocl = found.name == "Portable Computing Language";
    if (pocl) found.name = "PoCL";
    found.takes_spirv = !pocl;
    found.subgroups = query_text(clGetDeviceInfo, found.device, CL_DEVICE_EXTENSIONS)
                          .find("cl_intel_subgroups") != std::string::npos;
    return found;
  }
  reject("there is no CPU OpenCL runtime to run kernels on; install pocl-opencl-icd");
}

// Empty if the translator refuses it.
std::vector<std::uint8_t> translate_to_spir(std::span<const std::uint8_t> spirv) {
  const int input = memfd_create("spirv", MFD_CLOEXEC);
  const int output = memfd_create("spir", MFD_CLOEXEC);
  require(write(input, spirv.data(), spirv.size()) == std::ssize(spirv), "cannot write the module");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::array<const char*, 7> command{
      ZESCALE_LLVM_SPIRV, "-r", "--spirv-target-env=CL1.2", "/dev/stdin", "-o", "-", nullptr};
  std::array<char*, 1> no_environment{};  // Keeps preloaded sanitizers out of it.
  pid_t child = 0;
  require(posix_spawn(&child, command[0], &actions, nullptr, const_cast<char**>(command.data()),
                      no_environment.data()) == 0,
          "cannot run " ZESCALE_LLVM_SPIRV);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  waitpid(child, &status, 0);
  std::vector<std::uint8_t> spir(status == 0 ? lseek(output, 0, SEEK_END) : 0);
  require(pread(output, spir.data(), spir.size(), 0) == std::ssize(spir), "cannot read the module");
  close(input);
  close(output);
  return spir;
}

cl_program load_program(std::span<const std::uint8_t> spirv) {
  const Processor& cpu = processor();
  if (cpu.takes_spirv) {
    return clCreateProgramWithIL(cpu.context, spirv.data(), spirv.size(), nullptr);
  }
  const std::vector<std::uint8_t> spir = translate_to_spir(spirv);
  const std::uint8_t* data = spir.data();
  const std::size_t size = spir.size();
  return clCreateProgramWithBinary(cpu.context, 1, &cpu.device, &size, &data, nullptr, nullptr);
}

}  // namespace

const Processor& processor() {
  static const auto* const instance = new Processor(open_processor());
  return *instance;
}

void check_cl(cl_int status, const char* function) {
  if (status != CL_SUCCESS) reject(function + (" failed with " + std::to_string(status)));
}

cl_program build_program(std::span<const std::uint8_t> spirv, std::string& log) {
  static auto* const built = new std::map<std::string, cl_program>;
  cl_program& kept = (*built)[std::string(spirv.begin(), spirv.end())];
  if (kept) return kept;
  const Processor& cpu = processor();
  cl_program program = load_program(spirv);
  if (!program) {
    log = cpu.name + " cannot load the module";
    return nullptr;
  }
  const char* options = cpu.takes_spirv ? "" : "-x spir -spir-std=1.2";
  if (clBuildProgram(program, 1, &cpu.device, options, nullptr, nullptr) == CL_SUCCESS) {
    return kept = program;
  }
  log = query_text(clGetProgramBuildInfo, program, cpu.device, CL_PROGRAM_BUILD_LOG);
  clReleaseProgram(program);
  return nullptr;
}

}  // namespace zescale::test_device
