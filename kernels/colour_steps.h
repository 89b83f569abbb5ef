// The steps of core/colour/colour_steps.hpp, on four pixels at once.
#pragma once

#include "cell.h"
#include "transfer.h"

// Black, to a logarithm.
#define LEAST_LIGHT 0x1p-60f

INLINE float4 weighted_sum(const Cell* cell, float4 weights) {
  return weights.w + weights.x * cell->r + weights.y * cell->g + weights.z * cell->b;
}

INLINE void multiply(Cell* cell, float4 gain) {
  cell->r *= gain;
  cell->g *= gain;
  cell->b *= gain;
}

INLINE float4 up_to_one(float4 value, float least) { return fmin(fmax(value, least), 1.0f); }

INLINE float4 cubic(float4 x, float4 terms, float4 higher) {
  return terms.x + x * (terms.y + x * (terms.z + x * (terms.w + x * higher)));
}

// A native reciprocal may have as few as 12 good bits, which one step of Newton's method doubles.
// NVIDIA's has them all.
INLINE float4 quotient(float4 over, float4 under) {
  const float4 inverse = native_recip(under);
  const float4 guess = over * inverse;
#ifdef __NVPTX__
  return guess;
#else
  return guess + (over - guess * under) * inverse;
#endif
}

INLINE float4 power(float4 base, float exponent) { return exp2(exponent * log2(base)); }

// The values are the lowest four terms of PQ's numerator, those of its denominator, and the rest.
INLINE float4 decode_pq(global const ColourStep* step, float4 signal) {
  const float4 rest = step->values[2];
  signal = up_to_one(signal, 0);
  const float4 ratio = quotient(cubic(signal, step->values[0], rest.x + signal * rest.y),
                                cubic(signal, step->values[1], rest.z));
  const float4 root = signal * ratio * ratio;
  return root * root;
}

INLINE float4 decode(global const ColourStep* step, float4 signal) {
  global const Curve* curve = &step->curve;
  if (curve->shape == curve_pq) return decode_pq(step, signal);
  signal = up_to_one(signal, LEAST_LIGHT);
  if (curve->shape == curve_hlg) {
    const float4 high = (exp2((signal - HLG_C) * (M_LOG2E_F / HLG_A)) + HLG_B) * (1.0f / 12);
    return signal > 0.5f ? high : signal * signal * (1.0f / 3);
  }
  if (curve->shape == curve_log) {
    // Black comes out of a matrix as nearly zero, and this curve jumps at zero.
    return signal < 1e-6f ? (float4)0
                          : exp2((signal - 1) * (curve->exponent * M_LN10_F * M_LOG2E_F));
  }
  const float4 high = power((signal + curve->lift) * (1 / (1 + curve->lift)), curve->exponent);
  return signal < curve->signal_knee ? signal * (1 / fmax(curve->slope, 1.0f)) : high;
}

// The first value is the reciprocal of the curve's exponent.
INLINE float4 encode(global const ColourStep* step, float4 light) {
  global const Curve* curve = &step->curve;
  light = up_to_one(light, LEAST_LIGHT);
  if (curve->shape == curve_power) {
    const float4 high = (1 + curve->lift) * power(light, step->values[0].x) - curve->lift;
    return light < curve->linear_knee ? light * curve->slope : high;
  }
  if (curve->shape == curve_pq) {
    const float4 root = power(light, PQ_M1);
    return power(quotient(PQ_C1 + PQ_C2 * root, 1 + PQ_C3 * root), PQ_M2);
  }
  if (curve->shape == curve_hlg) {
    const float4 high = HLG_A * M_LN2_F * log2(fmax(12 * light - HLG_B, 0.5f)) + HLG_C;
    return light > 1.0f / 12 ? high : native_sqrt(3 * light);
  }
  return fmax(1 + log2(light) * (step->values[0].x * M_LN2_F * M_LOG10E_F), 0.0f);
}

// The first value is the weights of luminance.
INLINE void fit_gamut(global const ColourStep* step, Cell* cell) {
  const float4 lowest = fmin(fmin(cell->r, cell->g), fmin(cell->b, 0.0f));
  const float4 luminance = fmax(weighted_sum(cell, step->values[0]), LEAST_LIGHT);
  cell->r -= lowest;
  cell->g -= lowest;
  cell->b -= lowest;
  multiply(cell, quotient(luminance, luminance - lowest));
}

// The values are the shape's lowest four terms; its last; and 1 / knee, the peak, and the
// reciprocal of log2(peak / knee).
INLINE float4 tone_gain(global const ColourStep* step, const Cell* cell) {
  const float4 limits = step->values[2];
  const float4 largest = fmax(fmax(cell->r, cell->g), fmax(cell->b, LEAST_LIGHT));
  const float4 t = up_to_one(log2(largest * limits.x) * limits.z, 0);
  return exp2(t * t * cubic(t, step->values[0], step->values[1].x)) *
         quotient(limits.y, fmax(largest, limits.y));
}

#ifdef __NVPTX__
#define EACH_CHANNEL(function)       \
  cell->r = function(step, cell->r); \
  cell->g = function(step, cell->g); \
  cell->b = function(step, cell->b);
#else
// Three copies of each curve would take other compilers long, and too many registers.
#define EACH_CHANNEL(function)                      \
  for (int c = 0; c < 3; ++c) {                     \
    const float4 changed = function(step, cell->r); \
    cell->r = cell->g;                              \
    cell->g = cell->b;                              \
    cell->b = changed;                              \
  }
#endif

INLINE void run_step(global const ColourStep* step, Cell* cell) {
  const uint kind = step->kind;
  if (kind == step_matrix) {  // Each value is a row, with its offset.
    const Cell before = *cell;
    cell->r = weighted_sum(&before, step->values[0]);
    cell->g = weighted_sum(&before, step->values[1]);
    cell->b = weighted_sum(&before, step->values[2]);
  } else if (kind == step_gamut) {
    fit_gamut(step, cell);
  } else if (kind == step_tone) {
    multiply(cell, tone_gain(step, cell));
  } else if (kind == step_system_gamma) {  // The weights of luminance, and the exponent.
    const float4 luminance = fmax(weighted_sum(cell, step->values[0]), LEAST_LIGHT);
    multiply(cell, power(luminance, step->values[1].x));
  } else if (kind == step_decode) {
    EACH_CHANNEL(decode)
  } else {
    EACH_CHANNEL(encode)
  }
}
