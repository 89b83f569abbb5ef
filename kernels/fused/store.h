// From a patch's resampled components to the target. A work item mixes and rounds a quad of a row,
// and stores it as one vector where it can.
#pragma once

#include "patch.h"

// `at` is the quad's place among one component's results.
INLINE float4 resampled(const Patch* patch, local const float4* at, bool halved) {
  if (!halved) return *at;
  global const uchar* parameters = patch->parameters;
  const float4 weights = AT(ColourChange, patch->part->colour_at)->chroma_weights;
  local const float4* below = at + patch->part->result_pitch;
  return weights.x * (float4)(at[0].xz, at[1].xz) + weights.y * (float4)(at[0].yw, at[1].yw) +
         weights.z * (float4)(below[0].xz, below[1].xz) +
         weights.w * (float4)(below[0].yw, below[1].yw);
}

INLINE float4 scaled(float4 value, float scale, float bias) {
  return fma(fmin(fmax(value, 0.0f), 1.0f), (float4)scale, (float4)bias);
}

// The quads of a patch that a work item stores, on the grid of some units.
typedef struct {
  int2 at;   // The first, in the frame.
  int2 end;  // Of the patch.
  int rows;  // From one to the next.
  local const float4* results;
  int results_step;
  bool halved;
  bool bordered;
} OwnQuads;

INLINE OwnQuads own_quads(const Patch* patch, local const StoreUnit* unit, bool halved) {
  const int2 corner = along_output(patch, patch->state->number) * unit->patch;
  const int2 first =
      (int2)(patch_item() & ((1 << unit->quad_bits) - 1), patch_item() >> unit->quad_bits);
  const int pitch = patch->part->result_pitch;
  OwnQuads own;
  own.at = corner + first * (int2)(quad_size, 1);
  own.end = min(corner + unit->patch, unit->frame);
  own.rows = patch_items >> unit->quad_bits;
  own.results = patch->results + ((first.y * pitch + first.x) << halved);
  own.results_step = own.rows * pitch << halved;
  own.halved = halved;
  own.bordered = (corner.x < unit->low.x) | (corner.y < unit->low.y) | (own.end.x > unit->high.x) |
                 (own.end.y > unit->high.y);
  return own;
}

INLINE float4 mixed(const Patch* patch, const OwnQuads* own, local const TargetChannel* channel) {
  global const uchar* parameters = patch->parameters;
  const float4 gains = channel->gains;
  const int4 inputs = channel->inputs;
#define INPUT(k) resampled(patch, own->results + inputs.k, own->halved)
  float4 value = fma(INPUT(x), (float4)gains.x, (float4)gains.w);
  if (inputs.w) value = fma(INPUT(z), (float4)gains.z, fma(INPUT(y), (float4)gains.y, value));
  if (channel->dither == 0) return value;
  const int2 cell = own->at & (dither_side - 1);
  return fma(AT(float4, 0)[(cell.y * dither_side + cell.x) >> 2], (float4)channel->dither, value);
}

INLINE uint4 half_bits(float4 value) {
  ushort4 halves;
  vstore_half4(value, 0, (half*)&halves);
  return convert_uint4(halves);
}

// Of the first of `own`.
INLINE uint4 channel_bits(const Patch* patch, local const StoreUnit* unit, const OwnQuads* own,
                          int number) {
  local const TargetChannel* channel = &patch->part->channels[number];
  float4 value = patch->part->borders[number];
  if (!own->bordered) {
    value = scaled(mixed(patch, own, channel), channel->scale, channel->bias);
  } else if (own->at.y >= unit->low.y && own->at.y < unit->high.y) {
    const int4 x = own->at.x + (int4)(0, 1, 2, 3);
    const float4 inner = scaled(mixed(patch, own, channel), channel->scale, channel->bias);
    value = ((x >= unit->low.x) & (x < unit->high.x)) ? inner : value;
  }
  if (patch->part->type == type_f16) return half_bits(value);
  if (patch->part->type == type_s8) {
    return convert_uint4(fmin(fmax(value + 128.5f, 0.0f), 255.0f)) ^ 0x80;
  }
  return as_uint4(value);
}

INLINE void store_quad(global uchar* at, int bytes, uint4 pixels) {
  if (bytes == 4) {
    *(global uint4*)at = pixels;
  } else if (bytes == 1) {
    *(global uint*)at = pixels.x | pixels.y << 8 | pixels.z << 16 | pixels.w << 24;
  } else if (bytes == 2) {
    *(global uint2*)at = pixels.xz | pixels.yw << 16;
  } else {
    global uint* words = (global uint*)at;
    words[0] = pixels.x | pixels.y << 24;
    words[1] = pixels.y >> 8 | pixels.z << 16;
    words[2] = pixels.z >> 16 | pixels.w << 8;
  }
}

INLINE void store_pixel(global uchar* at, int bytes, uint stores, uint pixel) {
  if (stores != store_bytes && bytes == 4) {
    *(global uint*)at = pixel;
  } else if (stores != store_bytes && bytes == 2) {
    *(global ushort*)at = pixel;
  } else {
    at[0] = pixel;
    if (bytes > 1) at[1] = pixel >> 8;
    if (bytes > 2) at[2] = pixel >> 16;
    if (bytes > 3) at[3] = pixel >> 24;
  }
}

INLINE global uchar* address_of(global uchar* target, local const StoreUnit* unit, int2 at) {
  return target + (unit->offset + wide_product(at.y, unit->pitch) + (uint)(at.x * unit->step));
}

// The same as store_any(), for whole quads of a plain unit of `count` channels, with no border.
INLINE void store_plain(const Patch* patch, global uchar* target, local const StoreUnit* unit,
                        OwnQuads own, int count) {
  local const TargetChannel* channels = patch->part->channels + unit->first_channel;
  const uint base = unit->base;
  const int bytes = unit->bytes;
  const int pitch = unit->pitch;
  global uchar* row = address_of(target, unit, own.at);
  // A work item has no more quads than this. None is stored before all are made, since a compiler
  // may take a store to change the channels.
  uint4 pixels[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    pixels[i] = base;
    const bool wanted = i < 4 / count && own.at.y + i * own.rows < own.end.y;
    local const float4* results = own.results + (wanted ? i * own.results_step : 0);
#pragma unroll
    for (int f = 0; f < 4; ++f) {
      if (f >= count) break;
      const float4 gains = channels[f].gains;
      const float4 value = fma(results[channels[f].inputs.x], (float4)gains.x, (float4)gains.w);
      pixels[i] += as_uint4(scaled(value, channels[f].scale, channels[f].bias)) * channels[f].place;
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i >= 4 / count || own.at.y + i * own.rows >= own.end.y) break;
    store_quad(i == 0 ? row : row + wide_product(i * own.rows, pitch), bytes, pixels[i]);
  }
}

// The same for one whole quad of three planes of floats, which is all picture or all border.
INLINE void store_float_planes(const Patch* patch, global uchar* target, const OwnQuads* own) {
  local const Part* part = patch->part;
  float4 values[3] = {(float4)part->borders[0], (float4)part->borders[1], (float4)part->borders[2]};
  if (patch->state->in_picture) {
#pragma unroll
    for (int f = 0; f < 3; ++f) {
      local const TargetChannel* channel = &part->channels[f];
      values[f] = scaled(mixed(patch, own, channel), channel->scale, channel->bias);
    }
  }
#define STORE_PLANES(bytes, bits)                                                     \
  _Pragma("unroll") for (int f = 0; f < 3; ++f) {                                     \
    store_quad(address_of(target, &part->units[f], own->at), bytes, bits(values[f])); \
  }
  if (part->type == type_f16) {
    STORE_PLANES(2, half_bits)
  } else {
    STORE_PLANES(4, as_uint4)
  }
}

// With `weighted`, it stores only the pixels that weighting changes: not those whose taps are all
// opaque, nor those that are too transparent to have a colour of their own.
INLINE void store_any(const Patch* patch, global uchar* target, local const StoreUnit* unit,
                      OwnQuads own, bool whole, bool weighted) {
  local const Part* part = patch->part;
#pragma unroll 1
  for (; own.at.y < own.end.y; own.at.y += own.rows, own.results += own.results_step) {
    uint4 pixels = unit->base;
    int f = unit->first_channel;
#pragma unroll 1
    do {
      pixels += channel_bits(patch, unit, &own, f) * part->channels[f].place;
    } while (++f < unit->first_channel + unit->channels);
    global uchar* row = address_of(target, unit, own.at);
    if (whole) {
      store_quad(row, unit->bytes, pixels);
      continue;
    }
    float4 alpha = weighted ? own.results[part->alpha * part->result_stride] : (float4)0;
#pragma unroll 1
    for (int i = 0; i < min(own.end.x - own.at.x, (int)quad_size); ++i) {
      if (!weighted || (alpha.x != 0xff && alpha.x >= part->alpha_floor)) {
        store_pixel(row + i * unit->step, unit->bytes, unit->stores, pixels.x);
      }
      alpha = alpha.yzwx;
      pixels = pixels.yzwx;
    }
  }
}

// Units from `first` to before `end`, which share a grid.
INLINE void store_on_grid(const Patch* patch, global uchar* target, int first, int end, bool halved,
                          bool weighted) {
  local const StoreUnit* unit = &patch->part->units[first];
  const OwnQuads own = own_quads(patch, unit, halved);
  if (own.at.x >= own.end.x || own.at.y >= own.end.y) return;
  const bool whole = own.at.x + quad_size <= own.end.x && !weighted;
  const uint path = whole && !halved ? patch->part->store_path : path_any;
  if (path == path_float_planes && (!own.bordered || !patch->state->in_picture)) {
    store_float_planes(patch, target, &own);
  } else if (path == path_plain_4 && !own.bordered) {
    store_plain(patch, target, unit, own, 4);
  } else if (path == path_plain_2 && !own.bordered) {
    store_plain(patch, target, unit, own, 2);
  } else if (path == path_plain_1 && !own.bordered) {
#pragma unroll 1
    do {
      store_plain(patch, target, unit++, own, 1);
    } while (++first < end);
  } else {
#pragma unroll 1
    do {
      store_any(patch, target, unit, own, whole && unit->stores == store_quads, weighted);
    } while (++unit, ++first < end);
  }
}

INLINE void store_units(const Patch* patch, global uchar* target, bool weighted) {
  local const Part* part = patch->part;
  store_on_grid(patch, target, 0, part->full_units, false, weighted);
#ifdef COLOUR
  if (part->full_units < part->unit_count) {
    store_on_grid(patch, target, part->full_units, part->unit_count, true, false);
  }
#endif
}
