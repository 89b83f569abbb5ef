#include "gpu/compile/parameters.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/colour/conversion.hpp"
#include "core/resampling/taps.hpp"
#include "gpu/compile/fused_parts.hpp"
#include "gpu/compile/terms.hpp"

namespace zescale::gpu {
namespace {

Rect relative_to(const Rect& area, const Rect& rect) {
  return {rect.x - area.x, rect.y - area.y, rect.width, rect.height};
}

kernels::float4 border(const Output& output, const PlaneGroup& plane_group, std::uint32_t argb) {
  const Format& format = output.frame.format;
  const auto samples = written_border(output, argb);
  kernels::float4 result{};
  for (int k = 0; k < channel_count; ++k) {
    if (plane_group.channels[k] == PlaneGroup::none) continue;
    result[k] = samples[plane_group.channels[k]] * static_cast<float>(1 << format.shift);
  }
  return result;
}

}  // namespace

template <typename T>
void Parameters::write(std::size_t at, std::span<const T> values) {
  std::memcpy(&bytes_[at], values.data(), values.size_bytes());
}

Parameters::Parameters(const Plan& plan, const Schedule& schedule, int output)
    : plan_(plan),
      output_(plan.outputs[output]),
      area_(schedule.source.area),
      program_(schedule.programs[output]),
      bytes_(program_.parameter_bytes) {
  if (!program_.copies.empty()) return;
  constexpr int side = kernels::dither_side;
  std::array<float, std::size_t{side} * side> thresholds{};
  for (int i = 0; i < side * side; ++i) thresholds[i] = bayer_threshold(i % side, i / side);
  write<float>(0, thresholds);
  if (program_.fused.colour_at != 0) {
    write<kernels::ColourChange>(program_.fused.colour_at, {&program_.fused.colour, 1});
  }

  sampled_.resize(placements_vary(plan) ? output_.batch : 1);
  for (Sampled& sampled : sampled_) sampled.windows.resize(program_.stages.size());
  if (!placements_vary(plan)) sample_picture(0, {output_.placement, Field::top});
}

void Parameters::update(const Target& target, const Layout& layout,
                        const std::vector<Layout>& sources, Workers& workers) {
  if (layout == layout_ && sources == sources_ && target.written() == pictures_ &&
      target.items == items_ && target.positions == positions_) {
    return;
  }
  sources_ = sources;
  layout_ = layout;
  pictures_ = target.written();
  positions_ = target.positions;
  items_ = target.items;
  ++version_;
  if (placements_vary(plan_) && !sampled_.empty()) sample_changed_pictures(workers);
  write_copies();
  write_tiles();
  write_places();
  write_parts();
}

void Parameters::write_copies() {
  for (std::size_t p = 0; p < program_.copies.size(); ++p) {
    kernels::PlaneCopy copy = program_.copies[p];
    copy.target_offset = layout_.planes[p].offset;
    copy.target_pitch = static_cast<std::int32_t>(layout_.planes[p].pitch);
    copy.source_offset = sources_[0].planes[p].offset;
    copy.source_pitch = static_cast<std::int32_t>(sources_[0].planes[p].pitch);
    if (items_.empty()) copy.kept_bits = copy.set_bits = 0;
    write<kernels::PlaneCopy>(p * sizeof copy, {&copy, 1});
  }
}

void Parameters::write_tiles() {
  for (const Tile& tile : program_.tiles) {
    const Stage& stage = program_.stages[tile.stage];
    kernels::Pass pass = tile.pass;
    if (stage.to == Store::target) {
      pass.target = surface(output_.frame.format, stage.plane_group, layout_);
    }
    write<kernels::Pass>(tile.pass_at, {&pass, 1});
  }
}

void Parameters::sample_changed_pictures(Workers& workers) {
  const auto geometry = [this](int i) { return Geometry{items_[i].placement, items_[i].field}; };
  stale_.clear();
  for (int i = 0; i < std::ssize(items_); ++i) {
    if (sampled_[i].geometry != geometry(i)) stale_.push_back(i);
  }
  const auto count = static_cast<int>(stale_.size());
  if (count > 0) tables_version_ = version_;
  workers.run(count, program_.table_bytes > 0 ? count : 1,
              [&](int task) { sample_picture(stale_[task], geometry(stale_[task])); });
}

void Parameters::sample_picture(int picture, const Geometry& geometry) {
  const auto& [placement, field] = geometry;
  const Rect crop = relative_to(area_, intersect(placement.source, area_));
  const std::size_t tables_at = program_.tables_at + picture * program_.table_bytes;
  for (std::size_t s = 0; s < program_.stages.size(); ++s) {
    const Stage& stage = program_.stages[s];
    for (std::size_t t = 0; t < stage.inputs.size(); ++t) {
      const StageInput& input = stage.inputs[t];
      const Sampling at = stage_sampling(plan_, output_, stage, input, placement, field);
      const Rect area = input_samples(plan_, output_, stage, input, area_);
      kernels::SampleWindow& window = sampled_[picture].windows[s][t];
      std::tie(window.low, window.high) = readable_samples(at, area);
      window.alpha_low = {{crop.x, crop.y}};
      window.alpha_high = {{crop.right() - 1, crop.bottom() - 1}};
      if (stage.has_tables()) write_tables(input, at, area, tables_at, window);
    }
  }
  sampled_[picture].parts =
      sampled_parts(plan_, output_, program_.fused, area_, placement, field, bytes_, tables_at);
  sampled_[picture].geometry = geometry;
}

void Parameters::write_tables(const StageInput& input, const Sampling& at, const Rect& area,
                              std::size_t tables_at, kernels::SampleWindow& window) {
  for (const int axis : {0, 1}) {
    const Table& table = input.tables[axis];
    Taps taps = make_taps(axis == 0 ? at.x : at.y, output_.filter);
    table.check_room(taps.weights.size());
    for (std::int32_t& first : taps.first) first -= axis == 0 ? area.x : area.y;
    window.taps[axis] = taps.count;
    window.firsts_at[axis] = tables_at + table.firsts_at;
    window.weights_at[axis] = tables_at + table.weights_at;
    write<std::int32_t>(window.firsts_at[axis], taps.first);
    write<float>(window.weights_at[axis], taps.weights);
  }
}

void Parameters::write_places() {
  for (std::size_t s = 0; s < program_.stages.size(); ++s) {
    for (int picture = 0; picture < output_.batch; ++picture) {
      const kernels::Place one = place(s, picture);
      write<kernels::Place>(program_.stages[s].places_at + picture * sizeof one, {&one, 1});
    }
  }
}

void Parameters::write_parts() {
  const std::vector<FusedStage>& stages = program_.fused.stages;
  std::size_t at = kernels::parts_at;
  for (int picture = 0; picture < output_.batch; ++picture) {
    const Item* item = picture < std::ssize(items_) ? &items_[picture] : nullptr;
    for (std::size_t s = 0; s < stages.size(); ++s, at += sizeof(kernels::Part)) {
      kernels::Part part{};
      part.patches_across = 1;  // Kernels divide by it, even if they write nothing.
      if (picture < pictures_) {
        part = item != nullptr ? sampled_[placements_vary(plan_) ? picture : 0].parts[s]
                               : stages[s].part;
        if (item != nullptr) set_item(part, stages[s], output_, *item, sources_[item->input]);
        set_target(part, stages[s], layout_, positions_ ? (*positions_)[picture] : picture);
      }
      write<kernels::Part>(at, {&part, 1});
    }
  }
}

kernels::Place Parameters::place(std::size_t stage, int picture) const {
  kernels::Place result{};
  result.wanted = picture < pictures_;
  if (result.wanted == 0) return result;
  const Stage& step = program_.stages[stage];
  const int position = positions_ ? (*positions_)[picture] : picture;
  result.target_picture = step.to == Store::target ? position : picture % program_.pictures_at_once;
  if (picture >= std::ssize(items_)) return result;  // All border, and that zero.

  const Item& item = items_[picture];
  const Rect rect = step.to == Store::linear
                        ? relative_to(area_, item.placement.source)
                        : channel_rect(output_.frame.format.channels[step.plane_group.lead],
                                       item.placement.picture);
  result.origin = {{rect.x, rect.y}};
  result.size = {{rect.width, rect.height}};
  result.source_picture =
      step.from == Store::source ? item.input : picture % program_.pictures_at_once;
  if (step.to == Store::target)
    result.border = border(output_, step.plane_group, item.border_color);
  std::ranges::copy(sampled_[placements_vary(plan_) ? picture : 0].windows[stage], result.window);
  for (std::size_t t = 0; t < step.inputs.size(); ++t) {
    const kernels::Reading& reading = step.pass.terms[t].reading;
    result.window[t].surface =
        step.from == Store::source
            ? source_surface(plan_.input.format, step.inputs[t].from, reading, sources_[item.input])
            : reading.surface;
  }
  return result;
}

}  // namespace zescale::gpu
