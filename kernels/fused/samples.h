// Source samples in a buffer of rows or, with READ_TILES, of Intel's tiles.
#pragma once

#include "../tiles.h"
#include "patch.h"

// Tiled inputs have one kernel for all formats.
#ifdef READ_TILES
#define SAMPLE_BYTES(part) ((int)(part)->sample_bytes)
#elif defined(DEEP)
#define SAMPLE_BYTES(part) 2
#else
#define SAMPLE_BYTES(part) 1
#endif

#ifdef __NVPTX__
// Converting is slow there, but subnormals are not: an integer's bits are one, 2^149 too small.
#define TO_FLOAT(sample) as_float(sample)
#define SUM_SCALE 0x1p69f
#else
#define TO_FLOAT(sample) (float)(sample)
#define SUM_SCALE (1 / WEIGHT_SCALE)
#endif

// What turns a sum of samples, times weights of WEIGHT_SCALE, into sample values.
#define ROW_SCALE(part) (SAMPLE_BYTES(part) == 1 ? SUM_SCALE : SUM_SCALE * (part)->sample_unit)

// In the first row.
INLINE global const uchar* column_at(global const uchar* source, local const Part* part,
                                     local const PlaneRead* read, uint byte) {
#ifdef READ_TILES
  byte = tiled_column(part->tiling, byte);
#endif
  return source + read->offset + byte;
}

INLINE global const uchar* in_row(global const uchar* column, local const Part* part,
                                  local const PlaneRead* read, int y) {
#ifdef READ_TILES
  return column + tiled_row(part->tiling, read->pitch, y);
#else
  return column + wide_product(y, read->pitch);
#endif
}

INLINE uint load_sample(local const Part* part, global const uchar* at) {
  return SAMPLE_BYTES(part) == 1 ? *at : *(global const ushort*)at & part->sample_mask;
}

INLINE uint4 bytes_of(uint word) {
#ifdef __NVPTX__
  // Otherwise each of the middle two takes a shift and a mask.
  return (uint4)(word & 0xff, __nvvm_prmt(word, 0, 0x4441), __nvvm_prmt(word, 0, 0x4442),
                 word >> 24);
#else
  return (uint4)(word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24);
#endif
}

// Whether any is not opaque, of pixels of four bytes that have the bits `common`.
INLINE bool lacks_alpha(local const Part* part, uint common) {
  return part->alpha >= 0 && (~common >> 8 * part->alpha & 0xff) != 0;
}

// Colour times alpha and, in alpha's place, what that lacks of opaque.
INLINE uint4 premultiplied(uint4 pixel, int alpha) {
  return alpha == 0 ? (uint4)(0xff - pixel.x, pixel.yzw * pixel.x)
                    : (uint4)(pixel.xyz * pixel.w, 0xff - pixel.w);
}
