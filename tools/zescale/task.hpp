// One input to one output.
#pragma once

#include <cstdint>

#include "arguments.hpp"
#include "console.hpp"
#include "picture/scaler.hpp"

namespace command {

struct Task {
  // Reads the start of the input, and throws if it cannot become such an output.
  Task(const Arguments& arguments, const std::optional<std::string>& input_file,
       const std::optional<std::string>& output_file);

  [[nodiscard]] std::string input_name() const;

  std::optional<std::string> input;  // Without one, a picture is generated.
  FileType input_type;
  std::string output;
  FileType output_type;
  std::optional<double> at;
  int quality;
  bool sdr;
  Settings settings;     // The command's defaults, then the user's.
  bool shrinks_on_load;  // Whether a JPEG's decoder may do part of the reduction.
};

// What a run did.
struct Report {
  int input_width = 0;
  int input_height = 0;
  int output_width = 0;
  int output_height = 0;
  std::string backend;
  std::string device;
  std::string kernels;  // Empty if frames passed through untouched.
  std::uint64_t frames = 0;
  double seconds = 0;
};

// `scaler` is for pictures. Kept from one task to the next, it keeps its device open.
Report run(const Task& task, Scaler& scaler, Console& console);

}  // namespace command
