// The command line.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "file_type.hpp"

namespace command {

// The command line is wrong, rather than a file or a device.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Setting {
  std::string name;  // With hyphens, though the user may write underscores.
  std::string value;
};
using Settings = std::vector<Setting>;

struct Arguments {
  enum class Action { scale, list_packages, help, version };

  Action action = Action::scale;
  std::vector<std::string> files;  // INPUT and OUTPUT, or with `output_dir` the inputs.
  std::optional<std::string> output_dir;
  std::optional<std::string> format;  // An output's extension, with its dot.
  std::optional<double> at;
  std::optional<int> quality;
  bool sdr = false;
  Settings settings;
};

Arguments parse_arguments(const std::vector<std::string>& words);

// What the name's extension asks for.
FileType output_type(const std::string& name);

// The last value given for a property.
std::optional<std::string> find_setting(const Settings& settings, const std::string& name);

}  // namespace command
