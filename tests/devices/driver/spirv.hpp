// What the driver needs to know of a SPIR-V module's kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace zescale::test_device {

struct Parameter {
  enum class Kind { value, pointer, local, image, image_array, sampler };

  Kind kind = Kind::value;
  std::size_t size = sizeof(void*);  // Of its argument.
  bool written = false;              // Of an image.
};

struct Signature {
  std::vector<Parameter> parameters;
  std::array<std::uint32_t, 3> required_group{};
};

struct ModuleOutline {
  std::map<std::string, Signature> kernels;
  bool uses_images = false;
};

ModuleOutline outline_module(std::span<const std::uint32_t> words);

}  // namespace zescale::test_device
