// The library's settings, by name and as text.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/geometry/regions.hpp"
#include "core/picture_settings.hpp"
#include "core/tensor.hpp"
#include "runtime/device_selector.hpp"

namespace zescale::api {

struct Settings : PictureSettings {
  Direction direction = Direction::identity;
  BackendChoice backend = BackendChoice::automatic;
  int device = 0;
  int threads = 0;
  TensorLayout layout = TensorLayout::nchw;
  TensorType type = TensorType::float32;
  TensorChannels channels = TensorChannels::rgb;
  std::vector<double> mean{0, 0, 0};
  std::vector<double> deviation{1, 1, 1};
  double region_margin = 0;
  // Of tile_settings().
  TensorSource source = TensorSource::frames;
  int tile_width = TileOptions{}.width;
  int tile_height = TileOptions{}.height;
  double tile_overlap = TileOptions{}.overlap;
  bool tile_whole = TileOptions{}.whole;
};

class UnknownSetting : public Error {
 public:
  explicit UnknownSetting(const std::string& message) : Error(ErrorKind::invalid, message) {}
};

class BadValue : public Error {
 public:
  explicit BadValue(const std::string& message) : Error(ErrorKind::invalid, message) {}
};

struct Setting {
  enum class Kind { integer, number, numbers, flag, choice };

  const char* name;
  Kind kind;
  const char* meaning;
  std::string values;
  // False, with no change, if the text is not one of `values`.
  std::function<bool(Settings&, std::string_view)> parse;
  std::function<std::string(const Settings&)> text;
  bool tensor_only = false;

  // Throws BadValue.
  void set(Settings& settings, std::string_view value) const;
};

std::span<const Setting> all_settings();
// More, for Python alone. A caller in C sizes the tensor, and so must know its regions.
std::span<const Setting> tile_settings();
// Throws UnknownSetting. As in GObject, an underscore stands for a hyphen.
const Setting& find_setting(std::string_view name);

}  // namespace zescale::api
