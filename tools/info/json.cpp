// The survey, for programs.
#include <glib.h>

#include <string_view>
#include <type_traits>
#include <utility>

#include "core/plan.hpp"
#include "tools/info/survey.hpp"

namespace zescale::info {
namespace {

// A value, written out.
struct Json {
  Json() = default;
  Json(bool value) : text(value ? "true" : "false") {}
  Json(const std::string& value) : Json(value.c_str()) {}
  // Drivers' names and build logs may hold any bytes.
  Json(const char* value) : text("\"") {
    g_autofree gchar* valid = g_utf8_make_valid(value, -1);
    for (const char letter : std::string_view(valid)) {
      if (letter == '"' || letter == '\\' || g_ascii_iscntrl(letter)) {
        g_autofree gchar* escape = g_strdup_printf("\\u%04x", letter);
        text += escape;
      } else {
        text += letter;
      }
    }
    text += '"';
  }
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Json(Number value) : text(std::to_string(value)) {}

  std::string text = "null";
};

Json enclose(char open, const std::vector<std::string>& parts, char close) {
  Json json;
  json.text = open;
  const char* separator = "\n  ";
  for (const std::string& part : parts) {
    json.text += std::exchange(separator, ",\n  ");
    for (const char letter : part) json.text.append(1, letter).append(letter == '\n' ? 2 : 0, ' ');
  }
  if (!parts.empty()) json.text += '\n';
  json.text += close;
  return json;
}

Json object(std::initializer_list<std::pair<const char*, Json>> members) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : members) parts.push_back(Json(name).text + ": " + value.text);
  return enclose('{', parts, '}');
}

template <typename Item>
Json array(const std::vector<Item>& items) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Item& item : items) parts.push_back(Json(item).text);
  return enclose('[', parts, ']');
}

Json checks_json(const std::vector<Check>& checks) {
  const auto time = [](double microseconds) {
    return microseconds > 0 ? Json(microseconds) : Json();
  };
  std::vector<Json> items;
  items.reserve(checks.size());
  for (const Check& check : checks) {
    items.push_back(object({{"name", check.name},
                            {"kernels", check.kernels},
                            {"result", result_name(check.result)},
                            {"detail", check.detail},
                            {"host-microseconds", time(check.host_microseconds)},
                            {"device-microseconds", time(check.device_microseconds)}}));
  }
  return array(items);
}

Json gpu_json(const Gpu& device, std::size_t index) {
  const gpu::DeviceInfo& info = device.info;
  return object({{"device", index},
                 {"name", info.name},
                 {"driver", info.driver},
                 {"gpu", info.is_gpu},
                 {"integrated", !info.discrete},
                 {"compute-units", info.compute_units},
                 {"memory-bytes", info.memory_bytes},
                 {"max-buffer-bytes", info.max_buffer_bytes},
                 {"local-memory-bytes", info.local_memory_bytes},
                 {"max-group-size", info.max_group_size},
                 {"subgroup-sizes", array(info.subgroup_sizes)},
                 {"block-io", info.block_io},
                 {"media-block-io", info.media_block_io},
                 {"image-formats", array(image_format_names(info))},
                 {"max-image-side", info.max_image_side},
                 {"max-image-slices", info.max_image_slices},
                 {"pitched-image-uploads", info.pitched_image_uploads},
                 {"checks", checks_json(device.checks)}});
}

Json backend_json(const char* name, const std::string& unavailable,
                  const std::vector<Json>& devices) {
  return object({{"backend", name},
                 {"unavailable", devices.empty() ? Json(unavailable) : Json()},
                 {"devices", array(devices)}});
}

}  // namespace

std::string as_json(const Survey& survey) {
  std::vector<Json> backends;
  for (const GpuBackend& backend : survey.backends) {
    std::vector<Json> devices;
    devices.reserve(backend.devices.size());
    for (const Gpu& device : backend.devices) devices.push_back(gpu_json(device, devices.size()));
    backends.push_back(backend_json(api_name(backend.api), backend.unavailable, devices));
  }
  const Json cpu = object({{"device", 0},
                           {"name", survey.cpu.name},
                           {"threads", survey.cpu.threads},
                           {"instruction-sets", array(survey.cpu.instruction_sets)},
                           {"checks", checks_json(survey.cpu.checks)}});
  backends.push_back(backend_json("cpu", {}, {cpu}));
  return object({{"version", ZESCALE_VERSION},
                 {"system", survey.system},
                 {"max-side", max_side},
                 {"max-pixels", max_pixels},
                 {"auto", survey.automatic()},
                 {"backends", array(backends)},
                 {"failed-checks", survey.checked ? Json(survey.failures()) : Json()}})
             .text +
         '\n';
}

}  // namespace zescale::info
