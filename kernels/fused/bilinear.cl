// Bilinear resampling from a buffer, with no tables. With PIXELS, of pixels of four bytes.
#include "samples.h"
#include "two_taps.h"

#define SOURCE global const uchar* source
#define PASS_SOURCE source

// `samples` are row by row.
INLINE float blend(uint4 samples, float2 across, float2 down) {
  const float above = fma(TO_FLOAT(samples.y), across.y, TO_FLOAT(samples.x) * across.x);
  const float below = fma(TO_FLOAT(samples.w), across.y, TO_FLOAT(samples.z) * across.x);
  return fma(below, down.y, above * down.x);
}

INLINE float2 weights_of(TwoTaps across) {
  return (float2)(1 - across.weight, across.weight) * WEIGHT_SCALE;
}

#define FOUR_TAPS(load, rows)                                                                      \
  (uint4)(load(in_row(left, part, read, rows.upper)), load(in_row(right, part, read, rows.upper)), \
          load(in_row(left, part, read, rows.lower)), load(in_row(right, part, read, rows.lower)))

// Rows whose loads wait for memory together.
enum { rows_at_once = 8 };

// All of column `x` of a component, from the source's columns at `left` and `right`.
INLINE void blend_column(const Patch* patch, local const PlaneRead* read,
                         local const Window* window, int component, int x, global const uchar* left,
                         global const uchar* right, float2 across) {
  local const Part* part = patch->part;
#pragma unroll 1
  for (int top = 0; top < patch_rows; top += rows_at_once) {
    float values[rows_at_once];
#pragma unroll
    for (int r = 0; r < rows_at_once; ++r) {
      const TwoRows rows = window->rows[top + r];
#define SAMPLE(at) load_sample(part, at)
      values[r] = blend(FOUR_TAPS(SAMPLE, rows), across, rows.weights);
    }
#pragma unroll
    for (int r = 0; r < rows_at_once; r += quad_size) {
      put_column(patch, component, x, (top + r) / quad_size,
                 (float4)(values[r], values[r + 1], values[r + 2], values[r + 3]));
    }
  }
}

// A work item makes one column of one component.
INLINE void resample_samples(global const uchar* source, const Patch* patch,
                             local const Window* windows) {
  local const Part* part = patch->part;
  const int component = (patch_item() << part->component_bits) / patch_items;
  const int x = patch_item() & (part->patch_width - 1);
  const int number = part->read_of[component];
  if (number < 0) return;
  local const PlaneRead* read = &part->reads[number];
  const TwoTaps across = columns_under(patch, read, x);
  const int sample =
      read->first_sample + (component - read->first_component) * read->component_step;
#define COLUMN(pixel) \
  column_at(source, part, read, (sample + (pixel)*read->pixel_step) * SAMPLE_BYTES(part))
#define BLEND_WITH(right) \
  blend_column(patch, read, &windows[number], component, x, left, right, weights_of(across))
  global const uchar* left = COLUMN(across.first);
#ifndef READ_TILES
  // A constant distance is a part of the load instruction.
  const int step = (across.second - across.first) * read->pixel_step;
  if (step == 1) {
    BLEND_WITH(left + SAMPLE_BYTES(part));
    return;
  }
  if (step == 2) {
    BLEND_WITH(left + 2 * SAMPLE_BYTES(part));
    return;
  }
#endif
  BLEND_WITH(COLUMN(across.second));
}

// The four components of one result, from the words of its four taps.
INLINE float4 blend_pixels(const Patch* patch, uint4 words, bool weighted, float2 across,
                           float2 down) {
  uint4 taps[4] = {bytes_of(words.x), bytes_of(words.y), bytes_of(words.z), bytes_of(words.w)};
#pragma unroll
  for (int t = 0; t < 4; ++t) {
    if (weighted) taps[t] = premultiplied(taps[t], patch->part->alpha);
  }
#define BLEND(c) blend((uint4)(taps[0].c, taps[1].c, taps[2].c, taps[3].c), across, down)
  return (float4)(BLEND(x), BLEND(y), BLEND(z), BLEND(w));
}

INLINE uint load_aligned_pixel(global const uchar* at) { return *(global const uint*)at; }

INLINE uint load_pixel(global const uchar* at) {
  return at[0] | at[1] << 8 | at[2] << 16 | (uint)at[3] << 24;
}

// A work item makes a quad of one column of all components.
INLINE bool resample_pixels(global const uchar* source, const Patch* patch,
                            local const Window* window, bool weighted) {
  local const Part* part = patch->part;
  local const PlaneRead* read = part->reads;
  const int x = patch_item() % items_across;
  const TwoTaps across = columns_under(patch, read, x);
  global const uchar* left = column_at(source, part, read, 4 * across.first);
  global const uchar* right = column_at(source, part, read, 4 * across.second);
  local const TwoRows* rows = window->rows + own_quad() * quad_size;
  float4 pixels[quad_size];
  uint common = ~0u;
  if (read->aligned && !weighted) {
    // All the loads come first, so that they wait for memory together.
    uint4 words[quad_size];
#pragma unroll
    for (int r = 0; r < quad_size; ++r) words[r] = FOUR_TAPS(load_aligned_pixel, rows[r]);
#pragma unroll
    for (int r = 0; r < quad_size; ++r) {
      common &= words[r].x & words[r].y & words[r].z & words[r].w;
      pixels[r] = blend_pixels(patch, words[r], false, weights_of(across), rows[r].weights);
    }
  } else {
    pixels[1] = pixels[2] = pixels[3] = 0;
#pragma unroll 1
    for (int r = 0; r < quad_size; ++r) {
      const uint4 words =
          read->aligned ? FOUR_TAPS(load_aligned_pixel, rows[r]) : FOUR_TAPS(load_pixel, rows[r]);
      common &= words.x & words.y & words.z & words.w;
      shift_in(pixels, blend_pixels(patch, words, weighted, weights_of(across), rows[r].weights));
    }
  }
  put_pixels(patch, 0, 4, x, pixels);
  return lacks_alpha(part, common);
}

INLINE bool resample(global const uchar* source, const Patch* patch, local const Window* windows,
                     bool weighted) {
#ifdef PIXELS
  return resample_pixels(source, patch, windows, weighted);
#else
#ifdef ALPHA
  if (patch->part->alpha >= 0) return resample_pixels(source, patch, windows, weighted);
#endif
  resample_samples(source, patch, windows);
  return false;
#endif
}

#define KERNEL bilinear
#define PTX_REGISTERS 64
#include "kernel.h"
