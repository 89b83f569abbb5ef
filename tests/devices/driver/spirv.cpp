#include "tests/devices/driver/spirv.hpp"

#include "tests/devices/driver/entry.hpp"

namespace zescale::test_device {
namespace {

// Numbers from the SPIR-V specification.
constexpr std::uint32_t magic = 0x07230203;
constexpr std::uint32_t newest_version = 0x00010200;
constexpr std::size_t header_words = 5;
constexpr std::uint32_t local_size_mode = 17;
constexpr std::uint32_t workgroup_storage = 4;
constexpr std::uint32_t float64_capability = 10;

enum Opcode : std::uint16_t {
  op_entry_point = 15,
  op_execution_mode = 16,
  op_capability = 17,
  op_type_int = 21,
  op_type_float = 22,
  op_type_vector = 23,
  op_type_image = 25,
  op_type_sampler = 26,
  op_type_pointer = 32,
  op_function = 54,
  op_parameter = 55,
};

using Id = std::uint32_t;
using Operands = std::span<const std::uint32_t>;

class Reader {
 public:
  void read(Opcode opcode, Operands operands) {
    read_declaration(opcode, operands);
    read_type(opcode, operands);
  }

  ModuleOutline finish() {
    for (const auto& [name, function] : entry_points_) {
      Signature& signature = outline_.kernels[name];
      signature.required_group = required_groups_[function];
      for (const Id type : parameter_types_[function]) {
        require(types_.contains(type), "a parameter's type is not implemented");
        signature.parameters.push_back(types_[type]);
      }
    }
    return outline_;
  }

 private:
  void read_declaration(Opcode opcode, Operands operands) {
    if (opcode == op_capability) {
      require(operands[0] != float64_capability, "the device has no double precision");
    } else if (opcode == op_entry_point) {
      entry_points_[reinterpret_cast<const char*>(&operands[2])] = operands[1];
    } else if (opcode == op_execution_mode && operands[1] == local_size_mode) {
      required_groups_[operands[0]] = {operands[2], operands[3], operands[4]};
    } else if (opcode == op_function) {
      function_ = operands[1];
    } else if (opcode == op_parameter) {
      parameter_types_[function_].push_back(operands[0]);
    }
  }

  void read_type(Opcode opcode, Operands operands) {
    using Kind = Parameter::Kind;
    if (opcode == op_type_int || opcode == op_type_float) {
      types_[operands[0]].size = operands[1] / 8;
    } else if (opcode == op_type_vector) {
      types_[operands[0]].size = types_[operands[1]].size * (operands[2] == 3 ? 4 : operands[2]);
    } else if (opcode == op_type_pointer) {
      types_[operands[0]].kind = operands[1] == workgroup_storage ? Kind::local : Kind::pointer;
    } else if (opcode == op_type_sampler) {
      types_[operands[0]].kind = Kind::sampler;
    } else if (opcode == op_type_image) {
      types_[operands[0]].kind = operands[4] != 0 ? Kind::image_array : Kind::image;
      types_[operands[0]].written = operands.size() > 8 && operands[8] != 0;
      outline_.uses_images = true;
    }
  }

  ModuleOutline outline_;
  std::map<std::string, Id> entry_points_;
  std::map<Id, std::array<std::uint32_t, 3>> required_groups_;
  std::map<Id, Parameter> types_;
  std::map<Id, std::vector<Id>> parameter_types_;
  Id function_ = 0;
};

}  // namespace

ModuleOutline outline_module(std::span<const std::uint32_t> words) {
  require(words.size() > header_words && words[0] == magic, "the module is not SPIR-V");
  require(words[1] <= newest_version, "the module is newer than SPIR-V 1.2");
  Reader reader;
  for (words = words.subspan(header_words); !words.empty();) {
    const std::size_t length = words[0] >> 16;
    require(length >= 1 && length <= words.size(), "the module is cut short");
    reader.read(static_cast<Opcode>(words[0] & 0xffff), words.subspan(1, length - 1));
    words = words.subspan(length);
  }
  return reader.finish();
}

}  // namespace zescale::test_device
