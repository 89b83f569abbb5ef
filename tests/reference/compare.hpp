// Holds a picture against the reference, with the tolerances of docs/pixels.md.
#pragma once

#include <string>

#include "tests/reference/picture.hpp"
#include "tests/reference/render.hpp"

namespace zescale::reference {

// In 8-bit steps.
inline constexpr double mean_error_bound = 0.15;

// Whether the picture may have come through a sampler with 8-bit fractions.
enum class Sampler { none, hardware };

// Errors are in steps of the output; a float's step is 1/255, before normalising.
struct Comparison {
  double tolerance = 0;
  // Against the rounded reference; as colour × alpha where a pixel is partly transparent.
  double max_error = 0;
  // Against the unrounded reference, in 8-bit steps, of the channel where it is largest. Not part
  // of ok(): it means little for few samples, or where most of them are ties.
  double mean_error = 0;
  // Where the picture is furthest past its tolerance, and the values there. Empty if it is right.
  std::string fault;

  [[nodiscard]] bool ok() const { return fault.empty(); }
};

double tolerance(const Expected& expected, Sampler sampler);

// Borders, padding bytes and unused bits must be exact.
Comparison compare(const Expected& expected, const View& actual, Sampler sampler = Sampler::none);
Comparison compare_within(const Expected& expected, const View& actual, double tolerance);

}  // namespace zescale::reference
