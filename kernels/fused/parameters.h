// What the host tells the fused kernels. C++ and OpenCL C both read this file.
//
// A work group resamples a patch of the output into local memory, a component at a time, and then
// mixes, rounds and stores it. Vectors follow the source's axes, unless they say otherwise.
#pragma once

#include "../parameters.h"

#ifdef __cplusplus
namespace zescale::kernels {
#endif

enum {
  patch_items = 256,  // In a work group.
  patch_rows = 16,
  patch_columns = 256,  // At most, of all its components together.
  quad_size = 4,        // Neighbours that a work item makes at once.
  // Source samples in a row that local memory holds, once they are filtered down the columns.
  sum_columns = 488,
  fused_local_bytes = 32768,
  most_fused_targets = 4,  // Of one launch.
  // Rows and components of results are a quad longer than they need be, to spread over the banks.
  result_quads = patch_rows * (patch_columns / quad_size + 4) + 4,
  parts_at = sizeof(float) * dither_side * dither_side,
};

// Weights that multiply source samples are this much too large: see samples.h.
#define WEIGHT_SCALE 0x1p80f

// The taps along one axis, for each quad that the picture touches.
typedef struct {
  uint firsts_at;   // An int for each. They only rise, or only fall.
  uint weights_at;  // `taps` float4s for each: what one source sample adds to each of the four.
  int taps;
} QuadTable;

// One plane of the source, or the luma or chroma of packed 4:2:2. Steps count samples.
typedef struct {
  long2 start;  // With no tables: sample j is at start + j * step, in fixed point.
  long2 step;
  int2 low;  // What may be read, both ends included.
  int2 high;
  ulong offset;  // Of its first row.
  int pitch;
  uint aligned;  // Four samples from a multiple of four on can be loaded as one vector.
  int first_component;
  int components;
  int first_sample;
  int component_step;
  int pixel_step;
  int image;
  uint copied;
  // With tables, it passes through local memory in runs of `run_pixels`, from `first_column` on.
  int first_column;
  int run_pixels;
  QuadTable across;
  QuadTable down;
} PlaneRead;

// One channel of the target: a mix of resampled components, clipped to 0..1, times `scale`, plus
// `bias`. An integer's bias is WHOLE_BIAS, which rounds it into the float's lowest bits.
typedef struct {
  float4 gains;  // The last is an offset.
  int4 inputs;   // Where three components start among the results, and whether the last two count.
  float scale;
  float bias;
  uint place;    // What the float's bits are multiplied by, to put them into their unit.
  float dither;  // The gain of the threshold.
} TargetChannel;

#define WHOLE_BIAS 0x1p23f

enum { store_bytes, store_pixels, store_quads };

// Channels that are neighbours in memory, and together at most four bytes. Vectors follow the
// output's axes, and count the unit's own samples.
typedef struct {
  int2 frame;
  int2 patch;
  int2 low;  // The picture, without its end.
  int2 high;
  ulong offset;
  int pitch;
  int step;
  int quad_bits;  // Work items in a row.
  int first_channel;
  int channels;
  uint base;  // Cancels the exponents of the channels' floats.
  int bytes;
  uint stores;  // The widest that its steps and alignment allow.
} StoreUnit;

// Shorter ways to store units that all take store_quads. A plain unit has that many channels, none
// of them mixed, dithered, of 16-bit floats or signed; with 2 or 4, the patch has no others. Float
// planes are three, from a patch of four components.
enum { path_any, path_plain_1, path_plain_2, path_plain_4, path_float_planes };

// One plane group of one picture.
typedef struct {
  int2 frame;  // Zero if nothing is to be written.
  int2 origin;
  int2 size;
  int patch_width;  // A multiple of 8.
  uint patches_across;
  uint transpose;
  int result_pitch;  // Both in quads.
  int result_stride;
  int component_bits;  // patch_columns are shared among 1, 2 or 4 components.
  int read_count;
  int runs;  // The most that any patch needs of any read.
  uint sample_bytes;
  uint sample_mask;   // Of each word: the bits that count.
  float sample_unit;  // What the lowest bit of a stored sample stands for.
  uint tiling;
  int alpha;  // The component that weights the others, or -1.
  float alpha_floor;
  uint row_by_row;  // The sampler blends only along rows, and the kernel between them.
  int source_picture;
  uint type;
  int unit_count;
  // The others are 4:2:0 chroma after a change of colour, whose results are of full size.
  int full_units;
  uint store_path;  // Of the full units.
  uint colour_at;
  int read_of[4];    // By component.
  float borders[4];  // By channel.
  StoreUnit units[4];
  TargetChannel channels[4];
  PlaneRead reads[4];
} Part;

#ifdef __cplusplus
}  // namespace zescale::kernels
#endif
