// Where bilinear resampling reads. A work item makes quads of a column, so that its neighbours
// read the neighbouring bytes.
#pragma once

#include "patch.h"

enum { items_across = patch_items / row_quads };

// The second follows the first, unless there is only one to read.
typedef struct {
  int first;
  int second;
  float weight;  // Of the second.
} TwoTaps;

// Outside the picture, its edge is repeated.
INLINE TwoTaps two_taps(int index, int size, long start, long step, int low, int high) {
  const long position = start + (uint)clamp(index, 0, size - 1) * (ulong)step;
  const int whole = position >> position_bits;
  TwoTaps taps;
  taps.first = max(min(whole, high - 1), low);
  taps.second = min(taps.first + 1, high);
  const float fraction = (uint)position * (1.0f / (1L << position_bits));
  taps.weight = clamp(whole - taps.first + fraction, 0.0f, 1.0f);
  return taps;
}

#define TWO_TAPS(axis, in_frame)                                                             \
  two_taps((in_frame)-part->origin.axis, part->size.axis, read->start.axis, read->step.axis, \
           read->low.axis, read->high.axis)

INLINE TwoTaps columns_under(const Patch* patch, local const PlaneRead* read, int x) {
  local const Part* part = patch->part;
  return TWO_TAPS(x, patch->state->corner.x + x);
}

// The source rows under a patch. Each entry is one load.
typedef struct __attribute__((aligned(16))) {
  int upper;
  int lower;
  float2 weights;
} TwoRows;

typedef struct {
  TwoRows rows[patch_rows];
} Window;

INLINE void find_window(global const uchar* parameters, global const Part* part,
                        global const PlaneRead* read, PatchState state, int row,
                        local Window* window) {
  const TwoTaps taps = TWO_TAPS(y, state.corner.y + row);
  // A row with no weight, as in a reduction by 3, is not worth fetching.
  const TwoRows rows = {taps.first, taps.weight > 0 ? taps.second : taps.first,
                        (float2)(1 - taps.weight, taps.weight) * ROW_SCALE(part)};
  window->rows[row] = rows;
}

// Where a work item makes one quad of each component, this is which.
INLINE int own_quad(void) { return patch_item() / items_across; }

INLINE void put_column(const Patch* patch, int component, int x, int quad, float4 values) {
  local float4* results = results_of(patch, component);
  const int pitch = patch->part->result_pitch;
  if (patch->part->transpose) {
    results[x * pitch + quad] = values;
    return;
  }
  local float* top = (local float*)(results + quad * quad_size * pitch) + x;
  top[0] = values.x;
  top[4 * pitch] = values.y;
  top[8 * pitch] = values.z;
  top[12 * pitch] = values.w;
}

// The first `count` components of a quad's pixels.
INLINE void put_pixels(const Patch* patch, int first, int count, int x, const float4* pixels) {
#define PUT(k, c)                             \
  put_column(patch, first + k, x, own_quad(), \
             (float4)(pixels[0].c, pixels[1].c, pixels[2].c, pixels[3].c))
  PUT(0, x);
  if (count > 1) PUT(1, y);
  if (count > 2) PUT(2, z);
  if (count > 3) PUT(3, w);
}

// For a loop over a quad's rows: indexed, the array would be kept in memory by Intel's compiler.
INLINE void shift_in(float4 pixels[quad_size], float4 pixel) {
  pixels[0] = pixels[1];
  pixels[1] = pixels[2];
  pixels[2] = pixels[3];
  pixels[3] = pixel;
}
