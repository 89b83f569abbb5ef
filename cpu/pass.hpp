// Passes write the planes of an upright picture, a row at a time.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>

#include "core/job.hpp"
#include "cpu/row_sources.hpp"
#include "cpu/scene.hpp"

namespace zescale::cpu {

using Planes = std::bitset<max_planes>;
using RowPointers = std::array<std::uint8_t*, max_planes>;

class Pass {
 public:
  Pass() = default;
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  virtual void start(const SourceFrame& frame) = 0;
  // `y` counts the rows of its own planes.
  virtual void paint(int y, const RowPointers& rows) = 0;
};

// Resamples one source plane straight into one output plane. Null where that cannot be done.
std::unique_ptr<Pass> make_direct_pass(Scene& scene, int plane);

// Goes through rows of floats, and can do anything. The planes have the same number of rows.
std::unique_ptr<Pass> make_general_pass(Scene& scene, Planes planes, bool weighted);

// Weights by alpha the rows whose source is unevenly transparent, and leaves the rest to `plain`.
std::unique_ptr<Pass> make_alpha_pass(Scene& scene, Planes planes, std::unique_ptr<Pass> plain);

// The channels in these planes that come from the source: all but an alpha that it lacks.
Channels computed_channels(const Scene& scene, Planes planes);

}  // namespace zescale::cpu
