// Programmatic dependent launch: from Hopper on, a kernel may start while the one before it ends,
// and wait for that only where it first touches a frame. It hides most of a launch's fixed cost.
#pragma once

#include <string>
#include <string_view>

namespace zescale::gpu::cuda {

inline constexpr int early_launch_capability = 9;

// Older targets lack the instructions, so the built PTX has them behind this.
inline constexpr std::string_view early_launch_comment = "// sm_90: ";

inline bool may_launch_early(std::string_view ptx) {
  return ptx.find(early_launch_comment) != std::string_view::npos;
}

// Of PTX that may_launch_early().
inline std::string with_early_launch(std::string ptx) {
  const auto replace = [&](std::string_view from, std::string_view to) {
    ptx.replace(ptx.find(from), from.size(), to);
  };
  replace(".version 6.0", ".version 7.8");
  replace(".target sm_50", ".target sm_90");
  while (may_launch_early(ptx)) replace(early_launch_comment, "");
  return ptx;
}

}  // namespace zescale::gpu::cuda
