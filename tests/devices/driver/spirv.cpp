#include "tests/devices/driver/spirv.hpp"

#include <set>

#include "tests/devices/driver/entry.hpp"

namespace zescale::test_device {
namespace {

// Numbers from the SPIR-V specification and its OpenCL instruction set.
constexpr std::uint32_t magic = 0x07230203;
constexpr std::uint32_t newest_version = 0x00010200;
constexpr std::size_t header_words = 5;
constexpr std::uint32_t local_size_mode = 17;
constexpr std::uint32_t workgroup_storage = 4;
constexpr std::uint32_t float64_capability = 10;

enum Opcode : std::uint16_t {
  op_extended = 12,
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
  op_call = 57,
  op_store = 62,
  op_copy_memory = 63,
  op_copy_memory_sized = 64,
  op_access_chain = 65,
  op_in_bounds_access_chain = 66,
  op_pointer_access_chain = 67,
  op_in_bounds_pointer_access_chain = 70,
  op_copy_object = 83,
  op_bitcast = 124,
  op_select = 169,
  op_phi = 245,
  op_block_write = 5576,
};

bool is_vector_store(std::uint32_t instruction) {
  return instruction == 172 || (instruction >= 175 && instruction <= 178) || instruction == 180 ||
         instruction == 181;
}

using Id = std::uint32_t;
using Operands = std::span<const std::uint32_t>;

class Reader {
 public:
  void read(Opcode opcode, Operands operands) {
    read_declaration(opcode, operands);
    read_type(opcode, operands);
    follow_pointer(opcode, operands);
  }

  ModuleOutline finish() {
    for (const Operands call : calls_) {
      const std::vector<Variable>& parameters = functions_[call[0]];
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        origins_[parameters[i].id].push_back(call[i + 1]);
      }
    }
    for (const Id pointer : stored_to_) mark_written(pointer);
    for (const auto& [name, function] : entry_points_) {
      Signature& signature = outline_.kernels[name];
      signature.required_group = required_groups_[function];
      for (const Variable& variable : functions_[function]) {
        require(types_.contains(variable.type), "a parameter's type is not implemented");
        Parameter& parameter = signature.parameters.emplace_back(types_[variable.type]);
        parameter.written |= written_.contains(variable.id);
      }
    }
    return outline_;
  }

 private:
  struct Variable {
    Id type;
    Id id;
  };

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
      functions_[function_].push_back({operands[0], operands[1]});
    } else if (opcode == op_call) {
      calls_.push_back(operands.subspan(2));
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

  // Notes which pointers come from which, and which are stored to.
  void follow_pointer(Opcode opcode, Operands operands) {
    switch (opcode) {
      case op_access_chain:
      case op_in_bounds_access_chain:
      case op_pointer_access_chain:
      case op_in_bounds_pointer_access_chain:
      case op_copy_object:
      case op_bitcast:
        origins_[operands[1]] = {operands[2]};
        break;
      case op_select:
      case op_phi:
        origins_[operands[1]].assign(operands.begin() + 2, operands.end());
        break;
      case op_store:
      case op_copy_memory:
      case op_copy_memory_sized:
      case op_block_write:
        stored_to_.push_back(operands[0]);
        break;
      case op_extended:
        if (is_vector_store(operands[3])) stored_to_.push_back(operands[6]);
        break;
      default:
        break;
    }
  }

  void mark_written(Id pointer) {
    if (!written_.insert(pointer).second) return;
    for (const Id origin : origins_[pointer]) mark_written(origin);
  }

  ModuleOutline outline_;
  std::map<std::string, Id> entry_points_;
  std::map<Id, std::array<std::uint32_t, 3>> required_groups_;
  std::map<Id, Parameter> types_;
  std::map<Id, std::vector<Variable>> functions_;
  Id function_ = 0;
  std::vector<Operands> calls_;
  std::map<Id, std::vector<Id>> origins_;
  std::vector<Id> stored_to_;
  std::set<Id> written_;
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
