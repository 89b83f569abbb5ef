// A work group's patch, and its resampled components in local memory.
#pragma once

#include "parameters.h"

enum { row_quads = patch_rows / quad_size };

// What a few work items find out for the whole group.
typedef struct {
  int2 number;  // Across and down, among the part's patches.
  int2 corner;  // In the frame.
  uint in_frame;
  uint in_picture;   // It is not all border.
  uint translucent;  // It has read a pixel that is not opaque.
} PatchState;

typedef struct {
  global const uchar* parameters;
  local const Part* part;
  local PatchState* state;
  local float4* results;  // In rows of the output.
} Patch;

INLINE long wide_product(int a, int b) {
#ifdef __NVPTX__
  // Clang would widen a factor outside a loop, and then multiply all 64 bits.
  long product;
  __asm__("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return (long)a * b;
#endif
}

INLINE int patch_item(void) { return get_local_id(0) % patch_items; }

// From the source's axes to the output's.
INLINE int2 along_output(const Patch* patch, int2 value) {
  return patch->part->transpose ? value.yx : value;
}

INLINE local float4* results_of(const Patch* patch, int component) {
  return patch->results + component * patch->part->result_stride;
}
