// Resampling, mixing and storing in one launch, for every plane group of every picture of up to
// four targets. The file that includes this one has defined KERNEL, SOURCE, Window, find_window()
// and resample(). Its PTX_REGISTERS keeps NVIDIA's compiler to what lets enough groups run at once.
//
// find_window() is called for each row of the patch and each read, and fills that read's Window.
// resample() fills the patch's results, and returns whether it read a pixel that is not opaque.
// With `weighted`, which takes ALPHA, it resamples premultiplied() pixels.
#pragma once

#include "store.h"

#ifndef LOCAL_QUADS
#define LOCAL_QUADS result_quads
#endif

// Where a patch has four components, a work item stores one quad of each. This is the first.
INLINE local float4* stored_quad(const Patch* patch) {
  const int bits = patch->part->units[0].quad_bits;
  const int item = patch_item();
  return patch->results + (item >> bits) * patch->part->result_pitch + (item & ((1 << bits) - 1));
}

#ifdef COLOUR
#include "../colour_steps.h"

INLINE void change_colour(const Patch* patch) {
  global const uchar* parameters = patch->parameters;
  global const ColourChange* change = AT(ColourChange, patch->part->colour_at);
  local float4* quad = stored_quad(patch);
  const int stride = patch->part->result_stride;
  Cell cell = {quad[0], quad[stride], quad[2 * stride], (float4)0};
  for (uint s = 0; s < change->step_count; ++s) run_step(&change->steps[s], &cell);
  quad[0] = cell.r;
  quad[stride] = cell.g;
  quad[2 * stride] = cell.b;
}
#endif

// From premultiplied results to colour and alpha.
INLINE void divide_by_alpha(const Patch* patch) {
  local float4* quad = stored_quad(patch);
  const int stride = patch->part->result_stride;
  const float4 alpha = 0xff - quad[patch->part->alpha * stride];
  const float4 gain = 1 / fmax(alpha, patch->part->alpha_floor);
#pragma unroll
  for (int c = 0; c < 4; ++c) quad[c * stride] *= gain;
  quad[patch->part->alpha * stride] = alpha;
}

INLINE void make_patch(SOURCE, const Patch* patch, local const Window* windows,
                       global uchar* target, bool weighted) {
  const bool translucent =
      patch->state->in_picture && resample(PASS_SOURCE, patch, windows, weighted);
#ifdef ALPHA
  if (translucent && !weighted) patch->state->translucent = true;
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
#ifdef COLOUR
  if (patch->state->in_picture) change_colour(patch);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if (weighted) divide_by_alpha(patch);
  store_units(patch, target, weighted);
#ifndef __NVPTX__
  // PoCL 3.1 takes work items that end by different branches to have taken the same one.
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

INLINE PatchState state_of(global const Part* part, uint index) {
  PatchState state;
  state.number = (int2)(index % part->patches_across, index / part->patches_across);
  const int2 size = (int2)(part->patch_width, patch_rows);
  state.corner = state.number * size;
  state.in_frame = part->frame.x > 0;
  const int2 first = max(state.corner, part->origin);
  const int2 end = min(state.corner + size, part->origin + part->size);
  state.in_picture = first.x < end.x && first.y < end.y;
  state.translucent = false;
  return state;
}

// The groups along x are the patches of each target in turn. Those of its second part, if it has
// one, start at `second`. Pictures count along y.
#define TARGET(n) \
  global const uchar *restrict parameters##n, global uchar *target##n, uint second##n, uint end##n
#define PICK(name) \
  (group < end0 ? name##0 : group < end1 ? name##1 : group < end2 ? name##2 : name##3)

kernel __attribute__((reqd_work_group_size(patch_items, 1, 1))) void KERNEL(SOURCE, TARGET(0),
                                                                            TARGET(1), TARGET(2),
                                                                            TARGET(3)) {
  local float4 results[LOCAL_QUADS];
  local Part part;
  local PatchState state;
  local Window windows[4];
  const uint group = get_group_id(0);
  global const uchar* parameters = PICK(parameters);
  // Half of the items copy the part in one go: read as they are needed, its values would wait for
  // memory one after another. Meanwhile others find what all would have to.
  const int locating = patch_item() - patch_items / 2;
  if (locating < 4 * patch_rows) {
    const uint second = PICK(second);
    const bool is_second = group >= second;
    global const Part* own =
        AT(Part, parts_at) + (second < PICK(end) ? 2 : 1) * (uint)get_group_id(1) + is_second;
    if (patch_item() < sizeof(Part) / sizeof(uint4)) {
      ((local uint4*)&part)[patch_item()] = ((global const uint4*)own)[patch_item()];
    } else if (locating >= 0) {
      const uint first = group < end0 ? 0 : group < end1 ? end0 : group < end2 ? end1 : end2;
      const PatchState found = state_of(own, group - (is_second ? second : first));
      if (locating == 0) state = found;
      const int read = locating / patch_rows;
      find_window(parameters, own, &own->reads[read], found, locating % patch_rows, &windows[read]);
    }
  }
#ifdef __NVPTX__
  // So far it may have run beside the kernel before it: see gpu/cuda/early_launch.hpp. That is
  // also why the source is not `restrict`, whose loads take it to be constant from the start.
  __asm__ volatile("// sm_90: griddepcontrol.wait;" ::: "memory");
  __asm__ volatile("// sm_90: griddepcontrol.launch_dependents;");
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!state.in_frame) return;
  const Patch patch = {parameters, &part, &state, results};

  // An opaque patch is finished after the first round. Any other is made again, weighted.
  make_patch(PASS_SOURCE, &patch, windows, PICK(target), false);
#ifdef ALPHA
  if (!state.translucent) return;
  barrier(CLK_LOCAL_MEM_FENCE);
  make_patch(PASS_SOURCE, &patch, windows, PICK(target), true);
#endif
}
