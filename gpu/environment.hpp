#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace zescale::gpu {

// Nothing if the variable is unset or empty.
inline std::optional<std::uint32_t> number_from_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets any.
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view text = value;
  std::uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc{} || end != text.end()) {
    throw Error(ErrorKind::invalid,
                std::string(name) + " must be a whole number, not \"" + value + "\"");
  }
  return number;
}

}  // namespace zescale::gpu
