// Chooses the fused kernel for an output, and the size of its patches.
#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "core/resampling/sampling.hpp"
#include "gpu/compile/fused_parts.hpp"
#include "gpu/compile/schedule.hpp"
#include "gpu/compile/terms.hpp"

namespace zescale::gpu {
namespace {

// Samplers keep 8 bits of a position's fraction up to here.
constexpr int longest_sampled_side = 16384;

// A patch reads all the source under it. Past these ratios, too few patches do too much each.
constexpr std::int64_t most_widened_ratio = 32;
constexpr std::int64_t most_skipping_ratio = 8;

// Patches are narrowed in this many steps.
constexpr int width_steps = 8;

// A target's parameters, its memory, and the groups at which its second part starts and ends.
constexpr std::size_t target_arguments = 4;

// Of the separable kernel's windows and its patch's state.
constexpr std::size_t other_local_bytes = 192;
static_assert(sizeof(kernels::Part) + other_local_bytes +
                  sizeof(kernels::float4) * (kernels::sum_columns + 2) * kernels::patch_rows /
                      kernels::quad_size <=
              kernels::fused_local_bytes);
// Half of a group's items copy a vector of it each.
static_assert(sizeof(kernels::Part) <= sizeof(kernels::float4) * kernels::patch_items / 2);

bool takes_two_taps(const Plan& plan, const Output& output) {
  return output.filter.method == Method::bilinear && output.filter.is_uniform() &&
         plan.scan != Scan::interleaved;
}

bool suits_patches(const Plan& plan, const Output& output) {
  const Size from = plan.dynamic_crop ? plan.window.size() : output.placement.source.size();
  const Size size = plan.dynamic_crop ? output.frame.size : output.placement.scaled().size();
  const kernels::int2 to = along_source(output, size.width, size.height);
  const bool few = has_few_taps(output.filter);
  const std::int64_t most = few ? most_skipping_ratio : most_widened_ratio;
  if (from.width > most * to[0] || from.height > most * to[1]) return false;
  // An item may shrink the whole window to one sample, and a float must add up all its taps.
  const int depth = std::max(plan.input.format.depth, output.frame.format.depth);
  return few || !plan.dynamic_crop || std::max(from.width, from.height) <= 1 << (23 - depth);
}

// Its 8-bit fractions are only good enough for 8-bit results, and a copy is better read exactly.
bool suits_sampler(const Plan& plan, const Output& output, const FusedStages& fused) {
  const Size size = plan.input.size;
  if (plan.input.format.depth != 8 || output.frame.format.depth > 8 ||
      std::max(size.width, size.height) > longest_sampled_side) {
    return false;
  }
  if (plan.dynamic_crop) return true;
  for (const FusedStage& stage : fused.stages) {
    for (const int lead : std::span(stage.source_leads).first(stage.part.read_count)) {
      const Sampling at = sampling(plan, output, output.placement, Field::top, lead, stage.lead);
      if (!at.x.is_copy() || !at.y.is_copy()) return true;
    }
  }
  return false;
}

// For a kernel that reads a buffer.
const char* variant(const Plan& plan, const FusedStages& fused) {
  const Format& format = plan.input.format;
  if (plan.tiling != Tiling::linear) return "_tiled";
  if (fused.colour.step_count > 0) return "_colour";
  if (format.type == SampleType::u16) return "_deep";
  if (fused.has_tables) return fused.stages[0].part.alpha >= 0 ? "_alpha" : "_bytes";
  return plane_groups(format)[0].packed ? "_pixels" : "_bytes";
}

// The widest patch whose source passes through local memory in one run. That also makes more
// patches where each has more to do.
void narrow_patches(const Output& output, FusedStage& stage, const std::vector<QuadTaps>& taps) {
  kernels::Part part = stage.part;
  set_picture(part, stage, output, output.placement.picture);
  const int step = part.patch_width / width_steps;
  for (; part.patch_width > 2 * step; part.patch_width -= step) {
    fit_runs(part, taps);
    if (part.runs == 1) break;
  }
  stage.part.patch_width = part.patch_width;
}

// Adds to `bytes`.
void lay_out_tables(const Plan& plan, const Output& output, const InputSurface& source,
                    FusedStage& stage, std::size_t& bytes) {
  std::vector<QuadTaps> taps;
  if (!placements_vary(plan)) {
    taps = stage_taps(plan, output, stage, output.placement, Field::top);
    narrow_patches(output, stage, taps);
  }
  for (int r = 0; r < stage.part.read_count; ++r) {
    const int lead = stage.source_leads[r];
    if (r > 0 && lead == stage.source_leads[r - 1]) {
      stage.tables[r] = stage.tables[r - 1];
      continue;
    }
    const Rect samples = channel_rect(plan.input.format.channels[lead], source.area);
    for (const int axis : {0, 1}) {
      const int size = stage.part.frame[axis];
      Table& table = stage.tables[r][axis];
      table.weights = taps.empty() ? max_quad_weights(axis == 0 ? samples.width : samples.height,
                                                      size, output.filter,
                                                      axis == 1 && plan.scan == Scan::interleaved)
                                   : taps[r][axis].weights.size();
      table.firsts_at = bytes;
      table.weights_at =
          round_up(bytes + sizeof(std::int32_t) * divide_up(size, kernels::quad_size),
                   sizeof(kernels::float4));
      bytes = round_up(table.weights_at + sizeof(float) * table.weights, sizeof(kernels::float4));
    }
  }
}

Step make_step(const Plan& plan, const Output& output, const InputSurface& source,
               const FusedStages& fused) {
  Step step;
  step.kernel = fused.has_tables ? "separable" : "bilinear";
  if (!fused.has_tables && !source.images.empty() && suits_sampler(plan, output, fused)) {
    step.module = find_module(source.images[0].slices > 0 ? "bilinear_array" : "bilinear_image");
    for (int p = 0; p < max_planes; ++p) {
      step.operands.emplace_back(PlaneImage{p < source.layout.plane_count ? p : 0});
    }
    step.operands.emplace_back(LinearSampler{});
  } else {
    step.module = find_module(step.kernel + variant(plan, fused));
    step.operands.emplace_back(Memory::source);
  }
  const auto patches_of = [](const FusedStage& stage) -> std::uint32_t {
    return stage.part.patches_across * divide_up(stage.part.frame[1], kernels::patch_rows);
  };
  const std::uint32_t second = patches_of(fused.stages[0]);
  const std::uint32_t end = second + (fused.stages.size() > 1 ? patches_of(fused.stages[1]) : 0);
  // No group comes to the spare targets.
  for (int t = 0; t < kernels::most_fused_targets; ++t) {
    step.operands.insert(step.operands.end(), {Memory::parameters, Memory::target, second, end});
  }
  step.group = {kernels::patch_items, 1, 1};
  step.items = {end * kernels::patch_items, static_cast<std::uint32_t>(output.batch), 1};
  return step;
}

}  // namespace

std::optional<Program> fused_program(const Plan& plan, const Output& output,
                                     const DeviceInfo& device, const InputSurface& source) {
  const bool has_tables = !takes_two_taps(plan, output);
  if (device.local_memory_bytes < kernels::fused_local_bytes ||
      device.max_group_size < kernels::patch_items ||
      (has_tables && !suits_patches(plan, output))) {
    return std::nullopt;
  }
  std::optional<FusedStages> stages = make_fused_stages(plan, output, conversion(plan, output));
  if (!stages) return std::nullopt;

  Program program;
  program.target = linear_layout(output.frame.format, output.frame.size);
  program.target_alignment = output.frame.format.sample_bytes();
  FusedStages& fused = program.fused = std::move(*stages);
  fused.has_tables = has_tables;
  program.reserve(kernels::parts_at + sizeof(kernels::Part) * fused.stages.size() * output.batch);
  if (fused.colour.step_count > 0) fused.colour_at = program.reserve(sizeof fused.colour);
  for (FusedStage& stage : fused.stages) {
    if (has_tables) lay_out_tables(plan, output, source, stage, program.table_bytes);
    kernels::Part& part = stage.part;
    part.colour_at = fused.colour_at;
    part.patches_across = divide_up(part.frame[0], part.patch_width);
    for (int u = 0; u < part.unit_count; ++u) {
      const int halved = u >= part.full_units ? 1 : 0;
      part.units[u].patch =
          along_source(output, part.patch_width >> halved, kernels::patch_rows >> halved);
    }
  }
  program.reserve_tables(plan, output);
  program.steps.push_back(make_step(plan, output, source, fused));
  return program;
}

bool join(Launch& launch, const Launch& next) {
  if (launch.module != next.module || launch.group != Extent{kernels::patch_items, 1, 1}) {
    return false;
  }
  const std::uint32_t groups = launch.items[0] / kernels::patch_items;
  const auto targets =
      std::span(launch.arguments).last(target_arguments * kernels::most_fused_targets);
  const auto end_of = [&](std::size_t at) { return std::get<std::uint32_t>(targets[at + 3]); };
  std::size_t spare = target_arguments;
  while (end_of(spare - target_arguments) < groups) spare += target_arguments;
  if (spare == targets.size() || next.items[1] != launch.items[1] ||
      next.items[0] > std::numeric_limits<std::int32_t>::max() - launch.items[0]) {
    return false;
  }
  for (std::size_t i = 0; const Argument& argument :
                          std::span(next.arguments).last(targets.size()).first(target_arguments)) {
    const auto* group = std::get_if<std::uint32_t>(&argument);
    targets[spare + i++] = group != nullptr ? Argument{groups + *group} : argument;
  }
  launch.items[0] += next.items[0];
  return true;
}

}  // namespace zescale::gpu
