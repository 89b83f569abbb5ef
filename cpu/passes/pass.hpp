// Passes write the planes of an upright picture, a strip of rows at a time.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>

#include "core/job.hpp"
#include "cpu/render_params.hpp"
#include "cpu/rows/row_sources.hpp"

namespace zescale::cpu {

using Planes = std::bitset<max_planes>;

class Pass {
 public:
  Pass() = default;
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  virtual void start(const SourceFrame& frame) = 0;
  // `rows` rows of its own planes from `y` on, to the top of `target`. Returns whether it has seen
  // the result to be opaque.
  virtual bool render(int y, int rows, const TargetFrame& target) = 0;
  // Whether those may be any rows, and not only one strip.
  [[nodiscard]] virtual bool takes_any_rows() const { return false; }
};

// All but the general, weighted and repacking passes render whole strips, from a multiple of
// `strip_rows`.

// Resamples one source plane straight into one output plane. Null where that cannot be done.
std::unique_ptr<Pass> make_direct_pass(RenderParams& params, int plane);

// Converts 8 bits to 8 bits in fixed point. Null where that cannot be done.
std::unique_ptr<Pass> make_word_pass(RenderParams& params, Planes planes);

// Changes colour to 8-bit 4:2:0 in BT.1886. Null where that cannot be done. The chroma's pass comes
// after the luma's, for each two rows.
std::unique_ptr<Pass> make_sdr_pass(RenderParams& params, Planes planes);

// Goes through rows of floats, and can do anything. The planes have the same number of rows.
std::unique_ptr<Pass> make_general_pass(RenderParams& params, Planes planes, bool weighted);

// Weights by alpha a picture that is already rendered unweighted. Null unless pixels are 4 bytes.
std::unique_ptr<Pass> make_weighted_pass(RenderParams& params);

// Renders with `plain`; rows whose source is partly transparent are then weighted by alpha.
std::unique_ptr<Pass> make_alpha_pass(RenderParams& params, Planes planes,
                                      std::unique_ptr<Pass> plain);

// `target`, with these planes starting `rows` rows further down.
TargetFrame below(TargetFrame target, Planes planes, int rows);

// The channels in these planes that come from the source: all but an alpha that it lacks.
Channels computed_channels(const RenderParams& params, Planes planes);

// The channel of each sample of the plane's pixel; `channel_count` where it is always opaque.
std::vector<int> slot_channels(const RenderParams& params, int plane);

}  // namespace zescale::cpu
