// What the same-size copies and flips of 8-bit planes share.
#pragma once

#include "parameters.h"

#define COPY_ARGUMENTS global const uchar *source, PARAMETERS, global uchar *restrict target

// The source of the target's row y.
INLINE ulong source_row(global const PlaneCopy* copy, uint y, bool mirror_y) {
  return copy->source_offset + (ulong)(mirror_y ? copy->rows - 1 - y : y) * copy->source_pitch;
}

INLINE ulong target_row(global const PlaneCopy* copy, uint y) {
  return copy->target_offset + (ulong)y * copy->target_pitch;
}

#define MASKED(copy, words) (((words) & (copy)->kept_bits) | (copy)->set_bits)

// Four bytes, with their pixels of 1, 2 or 4 bytes in the opposite order.
INLINE uint reverse_pixels(uint bytes, uint pixel_bytes) {
  const uchar4 parts = as_uchar4(bytes);
  return pixel_bytes == 4 ? bytes : as_uint(pixel_bytes == 2 ? parts.zwxy : parts.wzyx);
}
