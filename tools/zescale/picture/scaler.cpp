#include "scaler.hpp"

#include <array>
#include <map>
#include <vector>

#include "../console.hpp"

namespace command {
namespace {

// The element's properties that the library lacks, since they mean nothing for one picture.
constexpr std::array<zescale_setting, 5> video_settings{{
    {"deinterlace", "off or field", "field", "For videos: take each interlaced frame's first field",
     0},
    {"keep-size", "true or false", "true", "For videos: the first output size holds to the end", 0},
    {"frames-in-flight", "an integer from 0 to 16", "0",
     "For videos: frames on the GPU at once (0 = automatic)", 0},
    {"tiled-input", "true or false", "false", "For videos: accept Intel's tiled DMA-BUFs", 0},
    {"qos", "true or false", "true", "For videos: handle quality-of-service events", 0},
}};

std::vector<zescale_setting> all_settings() {
  std::vector<zescale_setting> all;
  for (std::size_t i = 0; const zescale_setting* setting = zescale_setting_at(i); ++i) {
    if (setting->tensor_only == 0) all.push_back(*setting);
  }
  all.insert(all.end(), video_settings.begin(), video_settings.end());
  return all;
}

void check_name(const std::string& name) {
  std::string names;
  for (const zescale_setting& known : all_settings()) {
    if (name == known.name) return;
    names.append(names.empty() ? "" : ", ").append(known.name);
  }
  throw UsageError("There is no property " + display_name(name) + " to set. There are " + names +
                   ".");
}

}  // namespace

Scaler::Scaler() {
  if (!scaler_) throw std::bad_alloc();
}

void Scaler::set(const std::string& name, const std::string& value) {
  check_name(name);
  const bool custom = name == "video-direction" && value == "custom";  // It does nothing.
  const zescale_status status =
      zescale_set(scaler_.get(), name.c_str(), custom ? "identity" : value.c_str(), &error_);
  if (status != ZESCALE_UNKNOWN_SETTING) check(status);
}

void Scaler::set(const Settings& settings) {
  for (const Setting& setting : settings) set(setting.name, setting.value);
}

std::string Scaler::get(const char* name) {
  std::array<char, 4096> value{};
  check(zescale_get(scaler_.get(), name, value.data(), value.size(), &error_));
  return value.data();
}

void Scaler::describe(const zescale_frame& input, zescale_frame& output) {
  check(zescale_describe_output(scaler_.get(), &input, &output, &error_));
}

void Scaler::scale(const zescale_frame& input, const zescale_frame& output) {
  check(zescale_scale(scaler_.get(), &input, &output, &error_));
}

void Scaler::check(zescale_status status) const {
  if (status == ZESCALE_BAD_VALUE) throw UsageError(error_.message);
  if (status != ZESCALE_OK) throw std::runtime_error(error_.message);
}

void check_settings(const Settings& settings) {
  Scaler scaler;
  scaler.set(settings);
  // The library finds this only once it has a frame.
  const auto is_set = [&](const char* name) { return scaler.get(name) != "0"; };
  if (is_set("short-side") && is_set("width") != is_set("height")) {
    throw UsageError("short-side goes alone, or with both width and height for a crop.");
  }
}

std::string describe_settings() {
  const std::map<std::string, const char*> own_defaults{
      {"max-size", "512, unless another property sets or caps a side"},
      {"method", "lanczos for a file"},
      {"size-multiple", "1, and 2 for a video"},
      {"video-direction", "auto"}};
  std::string text;
  for (const zescale_setting& setting : all_settings()) {
    text.append("  ").append(setting.name).append(": ").append(setting.values);
    const auto own = own_defaults.find(setting.name);
    text.append(" [").append(own != own_defaults.end() ? own->second : setting.default_value);
    text.append("]\n      ").append(setting.meaning).append("\n");
  }
  return text;
}

}  // namespace command
