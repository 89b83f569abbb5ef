// libzescale's scaler, with exceptions for its errors.
#pragma once

#include <zescale/zescale.h>

#include <memory>
#include <string>

#include "../arguments.hpp"

namespace command {

class Scaler {
 public:
  Scaler();

  // These throw UsageError for a property that there is not, or a value that it does not take.
  void set(const std::string& name, const std::string& value);
  void set(const Settings& settings);
  std::string get(const char* name);
  // Gives `output` its size.
  void describe(const zescale_frame& input, zescale_frame& output);
  void scale(const zescale_frame& input, const zescale_frame& output);

 private:
  void check(zescale_status status) const;

  std::unique_ptr<zescale_scaler, decltype(&zescale_free)> scaler_{zescale_new(), zescale_free};
  zescale_error error_{};
};

// Two lines for each property, for --help.
std::string describe_settings();

// Throws UsageError for a wrong one, before any work.
void check_settings(const Settings& settings);

}  // namespace command
