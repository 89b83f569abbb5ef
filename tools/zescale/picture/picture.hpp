// Still pictures in memory: read and written by libvips, and scaled by libzescale.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

#include "../files.hpp"
#include "../task.hpp"

namespace command {

// In the numbers of ITU-T H.273.
constexpr int srgb_transfer = 13;
constexpr int srgb_primaries = 1;

struct Picture {
  Picture() = default;
  Picture(int columns, int rows, int channel_count, int bits);

  // Takes no memory until the rows are written.
  void allocate(int columns, int rows);

  [[nodiscard]] std::size_t stride() const { return std::size_t(width) * channels * (depth / 8); }
  [[nodiscard]] std::size_t size() const { return stride() * height; }

  int width = 0;
  int height = 0;
  int channels = 0;  // Gray, RGB or RGBA. With 16 bits it is gray or RGBA.
  int depth = 0;
  bool has_alpha = false;  // Otherwise a fourth channel is opaque.
  std::unique_ptr<std::uint8_t, decltype(&std::free)> pixels{nullptr, std::free};
  std::string profile;  // ICC; may be empty.
  int transfer = 0;     // Both are 0 unless the colours are to be converted.
  int primaries = 0;
  bool limited_range = false;
  int orientation = 1;  // As EXIF numbers it.
};

// Is told the size and orientation, and returns the largest factor by which a JPEG's decoder may
// shrink the picture.
using ShrinkLimit = std::function<double(int width, int height, int orientation)>;

Picture read_picture(const Task& task, const ShrinkLimit& limit, Console& console);
void write_picture(const Picture& picture, const Task& task, OutputFile& output, Console& console);

// Colour gradients, rings and a grid: what is scaled when no input is named.
Picture test_picture();

// Reads the input, and makes `result` of it: scaled, upright, and in a form that the output holds.
Report scale_picture(const Task& task, Scaler& scaler, Picture& result, Console& console);

}  // namespace command
