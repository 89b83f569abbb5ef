#include "arguments.hpp"

#include <glib.h>

#include <algorithm>
#include <cmath>

#include "console.hpp"

namespace command {
namespace {

// "-a.png" and "a=b.png" are files. No option or property value ends in such an extension.
bool is_file(const std::string& word) {
  if (type_by_name(word) || word.find('/') != std::string::npos) return true;
  return g_file_test(word.c_str(), G_FILE_TEST_EXISTS) != FALSE;
}

double parse_seconds(const std::string& text) {
  char* end = nullptr;
  const double seconds = g_ascii_strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || std::isnan(seconds) || seconds < 0 || seconds > 1e9) {
    throw UsageError("--at must be a number of seconds, not " + display_name(text) + ".");
  }
  return seconds;
}

int parse_quality(const std::string& text) {
  gint64 quality = 0;
  if (!g_ascii_string_to_signed(text.c_str(), 10, 1, 100, &quality, nullptr)) {
    throw UsageError("--quality must be a whole number from 1 to 100, not " + display_name(text) +
                     ".");
  }
  return static_cast<int>(quality);
}

std::string parse_format(const std::string& text) {
  std::string extension = text.starts_with('.') ? text : "." + text;
  const auto type = type_by_name(extension);
  if (!type || !can_write(*type) || extension.rfind('.') != 0) {
    throw UsageError("--format must be one of " + output_extensions() + ", not " +
                     display_name(text) + ".");
  }
  return extension;
}

bool takes_value(const std::string& option) {
  return option == "--at" || option == "--quality" || option == "--format" ||
         option == "--output-dir";
}

void set_option(Arguments& arguments, const std::string& option, const std::string& value) {
  if (option == "--at") arguments.at = parse_seconds(value);
  if (option == "--quality") arguments.quality = parse_quality(value);
  if (option == "--format") arguments.format = parse_format(value);
  if (option == "--output-dir") arguments.output_dir = value;
}

// Sorts the words that are not options into files and properties.
void add_operands(Arguments& arguments, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const bool has_both = !arguments.output_dir && arguments.files.size() == 2;
    if (equals != std::string::npos && (has_both || !is_file(word))) {
      std::string name = word.substr(0, equals);
      std::replace(name.begin(), name.end(), '_', '-');
      arguments.settings.push_back({name, word.substr(equals + 1)});
    } else if (has_both) {
      throw UsageError("There is one input and one output, so " + display_name(word) +
                       " is a file too many. --output-dir takes many inputs.");
    } else {
      arguments.files.push_back(word);
    }
  }
}

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  using Action = Arguments::Action;
  Arguments arguments;
  std::vector<std::string> operands;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string option = word->substr(0, word->find('='));
    if (*word == "--") {
      operands.insert(operands.end(), word + 1, words.end());
      break;
    }
    if (*word == "--help" || *word == "-h" || *word == "--version") {
      arguments.action = *word == "--version" ? Action::version : Action::help;
      return arguments;
    }
    if (*word == "--list-packages") {
      arguments.action = Action::list_packages;
    } else if (*word == "--sdr") {
      arguments.sdr = true;
    } else if (takes_value(*word)) {
      if (++word == words.end()) throw UsageError(option + " needs a value.");
      set_option(arguments, option, *word);
    } else if (takes_value(option)) {
      set_option(arguments, option, word->substr(option.size() + 1));
    } else if (word->starts_with('-') && !is_file(*word)) {
      throw UsageError("There is no option " + display_name(*word) + ".");
    } else {
      operands.push_back(*word);
    }
  }
  add_operands(arguments, operands);
  if (arguments.format && !arguments.output_dir) {
    throw UsageError("--format goes with --output-dir. One output has the format of its name.");
  }
  if (arguments.output_dir && (arguments.files.empty() || arguments.output_dir->empty())) {
    throw UsageError("--output-dir needs a folder, and at least one input.");
  }
  return arguments;
}

FileType output_type(const std::string& name) {
  const auto type = type_by_name(name);
  if (type && can_write(*type)) return *type;
  throw UsageError("The output's name, " + display_name(name) + ", must end in one of " +
                   output_extensions());
}

std::optional<std::string> find_setting(const Settings& settings, const std::string& name) {
  std::optional<std::string> value;
  for (const Setting& setting : settings) {
    if (setting.name == name) value = setting.value;
  }
  return value;
}

}  // namespace command
