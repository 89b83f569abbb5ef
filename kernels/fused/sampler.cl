// Bilinear resampling of 8-bit samples by the device's sampler: from an image for each plane, or
// with READ_ARRAY from an image array.
#define ROW_SCALE(part) 1
#include "two_taps.h"

#ifdef READ_ARRAY
#define IMAGE read_only image2d_array_t
#define WHERE(type, at) (type)((at), patch->part->source_picture, 0)
#else
#define IMAGE read_only image2d_t
#define WHERE(type, at) (at)
#endif

#define SOURCE IMAGE image0, IMAGE image1, IMAGE image2, IMAGE image3, sampler_t sampler
#define PASS_SOURCE image0, image1, image2, image3, sampler

// The bits of a fraction that every sampler keeps. Positions are rounded to them here, so that the
// error does not depend on whether the hardware rounds or cuts.
enum { sampler_bits = 8 };

INLINE float coordinate(TwoTaps taps) {
  const float rounded =
      floor(taps.weight * (1 << sampler_bits) + 0.5f) * (1.0f / (1 << sampler_bits));
  return taps.first + 0.5f + (taps.second > taps.first ? rounded : 0);
}

INLINE float4 sample_image(SOURCE, const Patch* patch, int image, float2 at) {
  if (image == 0) return read_imagef(image0, sampler, WHERE(float4, at));
  if (image == 1) return read_imagef(image1, sampler, WHERE(float4, at));
  if (image == 2) return read_imagef(image2, sampler, WHERE(float4, at));
  return read_imagef(image3, sampler, WHERE(float4, at));
}

// Row by row, the result is within half a step. At once it can be off by 1.6, as seen on an H100.
INLINE float4 interpolate(SOURCE, const Patch* patch, local const PlaneRead* read, TwoTaps across,
                          TwoTaps down) {
  const bool row_by_row = patch->part->row_by_row;
  const float x = coordinate(across);
  const float y = row_by_row ? down.first + 0.5f : coordinate(down);
  float4 value = sample_image(PASS_SOURCE, patch, read->image, (float2)(x, y));
  if (row_by_row) {
    const float2 below = (float2)(x, down.second + 0.5f);
    value += (sample_image(PASS_SOURCE, patch, read->image, below) - value) * down.weight;
  }
  return read->copied ? rint(value * 0xff) : value * 0xff;
}

// The sampler cannot weight by alpha, so this reads the four taps one by one.
INLINE float4 add_premultiplied(SOURCE, const Patch* patch, TwoTaps across, TwoTaps down) {
  float4 sum = 0;
#pragma unroll 1
  for (int tap = 0; tap < 4; ++tap) {
    const int2 at =
        (int2)(tap & 1 ? across.second : across.first, tap & 2 ? down.second : down.first);
    const float4 pixel = rint(read_imagef(image0, WHERE(int4, at)) * 0xff);
    sum += (tap & 1 ? across.weight : 1 - across.weight) *
           (tap & 2 ? down.weight : 1 - down.weight) *
           (patch->part->alpha == 0 ? (float4)(0xff - pixel.x, pixel.yzw * pixel.x)
                                    : (float4)(pixel.xyz * pixel.w, 0xff - pixel.w));
  }
  return sum;
}

INLINE float4 pixel_at(SOURCE, const Patch* patch, local const PlaneRead* read, TwoTaps across,
                       TwoTaps down, bool weighted) {
  return weighted ? add_premultiplied(PASS_SOURCE, patch, across, down)
                  : interpolate(PASS_SOURCE, patch, read, across, down);
}

INLINE bool resample(SOURCE, const Patch* patch, local const Window* windows, bool weighted) {
  local const Part* part = patch->part;
  float least_alpha = 0xff;
  for (local const PlaneRead* read = part->reads; read < part->reads + part->read_count; ++read) {
    for (int x = patch_item() % items_across; x < part->patch_width; x += items_across) {
      const TwoTaps across = columns_under(patch, read, x);
      // Unrolled, this takes half a minute to compile where the sampler is software.
      float4 pixels[quad_size];
      pixels[1] = pixels[2] = pixels[3] = 0;
#pragma unroll 1
      for (int r = 0; r < quad_size; ++r) {
        const TwoRows rows = windows[read - part->reads].rows[own_quad() * quad_size + r];
        const TwoTaps down = {rows.upper, rows.lower, rows.weights.y};
        shift_in(pixels, pixel_at(PASS_SOURCE, patch, read, across, down, weighted));
      }
      const float4 least = fmin(fmin(pixels[0], pixels[1]), fmin(pixels[2], pixels[3]));
      least_alpha = fmin(least_alpha, part->alpha == 0 ? least.x : least.w);
      put_pixels(patch, read->first_component, read->components, x, pixels);
    }
  }
  return part->alpha >= 0 && least_alpha < 0xff - 0.1f;
}

#define KERNEL bilinear
#include "kernel.h"
