#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>

#include "picture.hpp"
#include "scaler.hpp"

namespace command {
namespace {

// A JPEG's decoder shrinks with a box filter, which aliases. With this much left for the real
// filter, little of that gets through.
constexpr double least_reduction = 3;

void set_direction(Scaler& scaler, const Task& task, int exif_orientation) {
  constexpr std::array upright{"identity", "horiz", "180", "vert", "ul-lr", "90r", "ur-ll", "90l"};
  if (find_setting(task.settings, "video-direction") != "auto") return;
  scaler.set("video-direction", upright.at(exif_orientation - 1));
}

zescale_frame frame_of(const Picture& picture) {
  zescale_frame frame = ZESCALE_FRAME_INIT;
  if (picture.depth == 16) {
    frame.format = picture.channels == 1 ? "GRAY16_LE" : "RGBA64_LE";
  } else if (picture.channels == 4) {
    frame.format = picture.has_alpha ? "RGBA" : "RGBx";
  } else {
    frame.format = picture.channels == 1 ? "GRAY8" : "RGB";
  }
  frame.width = picture.width;
  frame.height = picture.height;
  frame.transfer = picture.transfer;
  frame.primaries = picture.primaries;
  frame.range = picture.limited_range ? ZESCALE_RANGE_LIMITED : ZESCALE_RANGE_FULL;
  frame.data[0] = picture.pixels.get();
  return frame;
}

double shrink_limit(Scaler& scaler, int width, int height) {
  zescale_frame input = ZESCALE_FRAME_INIT;
  zescale_frame output = ZESCALE_FRAME_INIT;
  input.format = "RGB";
  input.width = width;
  input.height = height;
  scaler.describe(input, output);
  const std::string direction = scaler.get("video-direction");
  if (direction.starts_with("90") || direction.starts_with('u')) std::swap(width, height);
  const double scale = std::max({double(output.width) / width, double(output.height) / height,
                                 std::stod(scaler.get("short-side")) / std::min(width, height)});
  return 1 / (scale * least_reduction);
}

// The source's format, widened if the borders need it and narrowed to what the file can hold.
Picture choose_format(const Picture& source, FileType type, std::uint32_t border) {
  Picture result;
  result.has_alpha = source.has_alpha || border >> 24 != 0xff;
  result.depth = type == FileType::png ? source.depth : 8;
  const bool gray_border = (border & 0xffffff) == (border & 0xff) * 0x010101;
  if (source.channels == 1 && gray_border && !result.has_alpha && type != FileType::webp) {
    result.channels = 1;
  } else {
    result.channels = source.channels == 4 || result.has_alpha || result.depth == 16 ? 4 : 3;
  }
  if (source.transfer != 0) {
    result.transfer = srgb_transfer;
    result.primaries = srgb_primaries;
  }
  if (source.profile.find(result.channels == 1 ? "GRAY" : "RGB ", 16) == 16) {
    result.profile = source.profile;
  }
  return result;
}

void warn_of_changes(const Picture& source, const Picture& result, Console& console) {
  if (result.depth < source.depth)
    console.warn("its samples are rounded to 8 bits. PNG would keep 16.");
  if (source.transfer != 0) console.warn("its colours are converted to sRGB.");
  if (result.profile != source.profile) {
    console.warn("its ICC profile does not fit the output's channels, and is left out.");
  }
}

}  // namespace

Report scale_picture(const Task& task, Scaler& scaler, Picture& result, Console& console) {
  scaler.set(task.settings);
  const auto limit = [&](int width, int height, int orientation) {
    set_direction(scaler, task, orientation);
    return task.shrinks_on_load ? shrink_limit(scaler, width, height) : 1;
  };
  const Picture source = read_picture(task, limit, console);
  set_direction(scaler, task, source.orientation);

  const auto start = std::chrono::steady_clock::now();
  result =
      choose_format(source, task.output_type, std::stoul(scaler.get("border-color"), nullptr, 0));
  const zescale_frame input = frame_of(source);
  zescale_frame output = frame_of(result);
  scaler.describe(input, output);
  result.allocate(output.width, output.height);
  output.data[0] = result.pixels.get();
  scaler.scale(input, output);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::istringstream fallbacks(scaler.get("warnings"));
  for (std::string line; std::getline(fallbacks, line);) console.warn(line);
  warn_of_changes(source, result, console);
  return {.input_width = source.width,
          .input_height = source.height,
          .output_width = result.width,
          .output_height = result.height,
          .backend = scaler.get("stats.backend"),
          .device = scaler.get("stats.device"),
          .kernels = scaler.get("stats.kernels"),
          .frames = 1,
          .seconds = time.count()};
}

}  // namespace command
