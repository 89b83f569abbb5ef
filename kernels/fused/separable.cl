// Any filter, from tables: down the columns into local memory, and from there along the rows.
// Each step makes 4 by 4 sums, so that a load serves four of them. A sum adds its taps in the
// source's order, so its bits do not depend on the quad, run or patch in which it falls.
#include "patch.h"
#include "samples.h"

#define SOURCE global const uchar* source
#define PASS_SOURCE source

// The sums lie where the results will. Each is a quad of one column; the two spare ones, and
// sum_index(), put the accesses of neighbouring work items into different banks.
enum { sum_pitch = sum_columns + 2 };
#define LOCAL_QUADS (row_quads * sum_pitch)

INLINE int sum_index(int column) { return column ^ (column >> 3 & 3); }

// By column of the source or the output; each holds a quad of rows.
typedef struct {
  float4 x;
  float4 y;
  float4 z;
  float4 w;
} Columns;

INLINE Columns no_columns(void) {
  const Columns columns = {(float4)0, (float4)0, (float4)0, (float4)0};
  return columns;
}

INLINE void add_product(Columns* sums, float4 by_column, float4 by_row) {
  sums->x = fma((float4)by_column.x, by_row, sums->x);
  sums->y = fma((float4)by_column.y, by_row, sums->y);
  sums->z = fma((float4)by_column.z, by_row, sums->z);
  sums->w = fma((float4)by_column.w, by_row, sums->w);
}

// A table's entry for the quad that holds `at`, or else the nearest.
INLINE int table_entry(int at, int origin, int size) {
  return (clamp(at, origin, origin + size - 1) >> 2) - (origin >> 2);
}

#define ENTRY(axis, in_frame) table_entry(in_frame, part->origin.axis, part->size.axis)

// What a patch takes of one read.
typedef struct {
  int left;  // Pixels, without the end.
  int right;
  int tops[row_quads];
  uint weights_at[row_quads];
} Window;

INLINE void find_window(global const uchar* parameters, global const Part* part,
                        global const PlaneRead* read, PatchState state, int row,
                        local Window* window) {
  if (!state.in_picture || read - part->reads >= part->read_count || row >= row_quads) return;
  const int entry = ENTRY(y, state.corner.y + row * quad_size);
  global const int* firsts = AT(int, read->across.firsts_at);
  const int left = firsts[ENTRY(x, state.corner.x)];
  const int right = firsts[ENTRY(x, state.corner.x + part->patch_width - 1)];
  window->tops[row] = AT(int, read->down.firsts_at)[entry];
  window->weights_at[row] = read->down.weights_at + entry * read->down.taps * (uint)sizeof(float4);
  if (row > 0) return;
  window->left = min(left, right);
  window->right = max(left, right) + read->across.taps;
}

// The pixels of a read that one run takes, and the first of their samples, down to a multiple of 4.
typedef struct {
  int first;
  int end;
  int first_sample;
} Run;

INLINE Run run_of(local const PlaneRead* read, local const Window* window, int number) {
  Run run;
  run.first = window->left + number * read->run_pixels;
  run.end = min(window->right, run.first + read->run_pixels);
  run.first_sample = run.first * read->pixel_step & -4;
  return run;
}

// Four samples, from an aligned address.
INLINE uint4 load_vector(local const Part* part, global const uchar* at, uint* common) {
  if (SAMPLE_BYTES(part) == 2) {
    const uint2 words = *(global const uint2*)at & part->sample_mask;
    return (uint4)(words.x & 0xffff, words.x >> 16, words.y & 0xffff, words.y >> 16);
  }
  const uint word = *(global const uint*)at;
  *common &= word;
  return bytes_of(word);
}

// From any address. None is read after number `last`, which may end the frame.
INLINE uint4 load_each(local const Part* part, global const uchar* at, int last, uint* common) {
#define SAMPLE(n) load_sample(part, at + min(last, n) * SAMPLE_BYTES(part))
  const uint4 samples = (uint4)(load_sample(part, at), SAMPLE(1), SAMPLE(2), SAMPLE(3));
  *common &= samples.x | samples.w << 24;
  return samples;
}

INLINE void add_row(Columns* sums, uint4 row, float4 weights) {
  add_product(sums, (float4)(TO_FLOAT(row.x), TO_FLOAT(row.y), TO_FLOAT(row.z), TO_FLOAT(row.w)),
              weights);
}

// Asks for all of a run's source at once. Otherwise each group of taps would wait for memory in
// turn.
INLINE void prefetch_run(global const uchar* source, local const Part* part,
                         local const PlaneRead* read, local const Window* window, int first_sample,
                         int samples) {
  enum { samples_at_once = 32, items_in_row = 16 };
  const int column = patch_item() % items_in_row * samples_at_once;
  if (column >= samples) return;
  const int top = min(window->tops[0], window->tops[row_quads - 1]);
  const int end = max(window->tops[0], window->tops[row_quads - 1]) + read->down.taps;
  global const uchar* at =
      column_at(source, part, read, (first_sample + column) * SAMPLE_BYTES(part));
#pragma unroll 1
  for (int y = top + patch_item() / items_in_row; y < end; y += patch_items / items_in_row) {
    prefetch(in_row(at, part, read, y), 1);
  }
}

// `common` keeps the bits that all the words which it reads have.
INLINE void filter_down(global const uchar* source, const Patch* patch, local const PlaneRead* read,
                        local const Window* window, Run run, bool weighted, uint* common) {
  global const uchar* parameters = patch->parameters;
  local const Part* part = patch->part;
  const int samples = run.end * read->pixel_step - run.first_sample;
  const int across = run.end > run.first ? (samples + 3) >> 2 : 0;
  prefetch_run(source, part, read, window, run.first_sample, samples);
#pragma unroll 1
  for (int task = patch_item(); task < row_quads * across; task += patch_items) {
    const int quad = (task >= across) + (task >= 2 * across) + (task >= 3 * across);
    const int column = 4 * (task - quad * across);
    const int top = window->tops[quad];
    const int taps = read->down.taps;
    global const float4* weights = AT(float4, window->weights_at[quad]);
    global const uchar* at =
        column_at(source, part, read, (run.first_sample + column) * SAMPLE_BYTES(part));
    Columns sums = no_columns();
#define ROW(k) in_row(at, part, read, top + (k))
#define ADD_ROWS(count)                                                      \
  _Pragma("unroll 1") for (; k + count <= taps; k += count) {                \
    _Pragma("unroll") for (int i = 0; i < count; ++i) {                      \
      add_row(&sums, load_vector(part, ROW(k + i), common), weights[k + i]); \
    }                                                                        \
  }
    int k = 0;
    if (read->aligned && !weighted) {
      // Several at a time, so that their loads wait for memory together.
      ADD_ROWS(6)
      ADD_ROWS(2)
    }
#pragma unroll 1
    for (; k < taps; ++k) {
      const uint4 row = read->aligned ? load_vector(part, ROW(k), common)
                                      : load_each(part, ROW(k), samples - 1 - column, common);
      add_row(&sums, weighted ? premultiplied(row, part->alpha) : row, weights[k]);
    }
    local float4* row = patch->results + quad * sum_pitch;
    const int first = sum_index(read->first_column + column);
    row[first] = sums.x;
    row[first ^ 1] = sums.y;
    row[first ^ 2] = sums.z;
    row[first ^ 3] = sums.w;
  }
}

// Adds the taps that lie in this run.
INLINE void filter_across(const Patch* patch, local const PlaneRead* read, Run run, int component,
                          int2 quad, Columns* results) {
  global const uchar* parameters = patch->parameters;
  local const Part* part = patch->part;
  const int entry = ENTRY(x, patch->state->corner.x + quad.x * quad_size);
  const int left = AT(int, read->across.firsts_at)[entry];
  const int taps = read->across.taps;
  const int first = max(left, run.first);
  const int count = min(left + taps, run.end) - first;
  global const float4* weights =
      AT(float4, read->across.weights_at) + (uint)(entry * taps + first - left);
  local const float4* row = patch->results + quad.y * sum_pitch;
  const int step = read->pixel_step;
  const int column = read->first_column - run.first_sample + first * step + read->first_sample +
                     (component - read->first_component) * read->component_step;
#ifdef __NVPTX__
#pragma unroll 4
#endif
  for (int k = 0; k < count; ++k)
    add_product(results, weights[k], row[sum_index(column + k * step)]);
}

INLINE void put_columns(const Patch* patch, int component, int2 quad, const Columns* c) {
  const float scale = ROW_SCALE(patch->part);
  const int pitch = patch->part->result_pitch;
  quad = along_output(patch, quad);
  local float4* top = results_of(patch, component) + quad.y * quad_size * pitch + quad.x;
#define PUT_ROWS(x, y, z, w)    \
  top[0] = scale * (x);         \
  top[pitch] = scale * (y);     \
  top[2 * pitch] = scale * (z); \
  top[3 * pitch] = scale * (w);
#define ROW_OF(k) (float4)(c->x.k, c->y.k, c->z.k, c->w.k)
  if (patch->part->transpose) {
    PUT_ROWS(c->x, c->y, c->z, c->w)
  } else {
    PUT_ROWS(ROW_OF(x), ROW_OF(y), ROW_OF(z), ROW_OF(w))
  }
}

// The component and the quad of columns and of rows that a work item filters across.
INLINE int own_component(const Patch* patch) {
  return patch_item() / row_quads & ((1 << patch->part->component_bits) - 1);
}

INLINE int2 own_quad(const Patch* patch) {
  return (int2)(patch_item() / row_quads >> patch->part->component_bits, patch_item() % row_quads);
}

// -1 if it has nothing to filter.
INLINE int own_read(const Patch* patch) {
  const bool in_patch = own_quad(patch).x * quad_size < patch->part->patch_width;
  return in_patch ? patch->part->read_of[own_component(patch)] : -1;
}

INLINE bool filter_runs(global const uchar* source, const Patch* patch, local const Window* windows,
                        int runs, bool weighted) {
  local const Part* part = patch->part;
  Columns results = no_columns();
  uint common = ~0u;
#pragma unroll 1
  for (int number = 0; number < runs; ++number) {
#pragma unroll 1
    for (int r = 0; r < part->read_count; ++r) {
      local const PlaneRead* read = &part->reads[r];
      filter_down(source, patch, read, &windows[r], run_of(read, &windows[r], number), weighted,
                  &common);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int r = own_read(patch);
    if (r >= 0) {
      filter_across(patch, &part->reads[r], run_of(&part->reads[r], &windows[r], number),
                    own_component(patch), own_quad(patch), &results);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (own_read(patch) >= 0) put_columns(patch, own_component(patch), own_quad(patch), &results);
  return lacks_alpha(part, common);
}

INLINE bool resample(global const uchar* source, const Patch* patch, local const Window* windows,
                     bool weighted) {
#ifdef __NVPTX__
  // With one run, no results are held while it filters down, and the registers suffice.
  if (patch->part->runs == 1 && !weighted) return filter_runs(source, patch, windows, 1, false);
#endif
  return filter_runs(source, patch, windows, patch->part->runs, weighted);
}

#define KERNEL separable
#define PTX_REGISTERS 64
#include "kernel.h"
