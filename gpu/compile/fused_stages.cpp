#include "gpu/compile/fused_stages.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <variant>

#include "core/colour/chroma_cell.hpp"
#include "gpu/compile/colour_steps.hpp"
#include "gpu/compile/layout.hpp"
#include "gpu/compile/terms.hpp"

namespace zescale::gpu {
namespace {

constexpr int word_bytes = 4;

// A channel, or padding as PlaneGroup::none, and its first sample's byte in a row.
struct Lane {
  int channel = 0;
  int offset = 0;
};

// Those that `group` has in `plane`, in the order of memory.
std::vector<Lane> lanes_in(const Format& format, const PlaneGroup& group, int plane) {
  std::vector<Lane> lanes;
  for (int k = 0; k < channel_count; ++k) {
    const int c = group.channels[k];
    if (group.packed) {
      lanes.push_back({c, k * format.sample_bytes()});
    } else if (c != PlaneGroup::none && format.channels[c].plane == plane) {
      lanes.push_back({c, format.channels[c].offset});
    }
  }
  std::ranges::sort(lanes, {}, &Lane::offset);
  return lanes;
}

class StageMaker {
 public:
  // `written` are the plane groups that the stage writes; the first gives its grid.
  StageMaker(const Plan& plan, const Output& output, const Conversion& conversion,
             std::span<const PlaneGroup> written)
      : from_(plan.input.format),
        output_(output),
        to_(output.frame.format),
        conversion_(conversion),
        mix_(Mix::to_output(plan, output, conversion)),
        written_(written) {
    stage_.lead = written[0].lead;
    const Size size = plane_group_size(to_, written[0], output.frame.size);
    part_.frame = along_source(output, size.width, size.height);
    part_.transpose = output.orientation.transpose;
    part_.tiling = kernel_tiling(plan.tiling);
    part_.sample_bytes = from_.sample_bytes();
    part_.sample_mask = (0xffffU << from_.shift & 0xffffU) * 0x10001U;
    part_.sample_unit = 1.0F / static_cast<float>(1 << from_.shift);
    part_.alpha_floor = static_cast<float>(conversion.alpha_floor);
    part_.row_by_row = !conversion.keeps_values();  // A matrix magnifies the sampler's error.
    part_.type = kernel_type(to_.type);

    add_reads();
    lay_out_results();
    part_.alpha = is_weighted(output, conversion) ? component_of(alpha_channel) : -1;
    for (const PlaneGroup& group : written) add_units(as_written(group));
    part_.store_path = store_path();
  }

  [[nodiscard]] const FusedStage& stage() const { return stage_; }
  // The input's channel in each component.
  [[nodiscard]] const std::vector<int>& components() const { return components_; }

 private:
  [[nodiscard]] bool is_needed(int input) const {
    if (input == PlaneGroup::none) return false;
    return conversion_.changes_colour() ||
           std::ranges::any_of(written_[0].channels, [&](int channel) {
             return channel != PlaneGroup::none && mix_.gain[channel][input] != 0;
           });
  }

  void add_reads() {
    const std::vector<PlaneGroup> groups = plane_groups(from_);
    for (const PlaneGroup& group : groups) {
      for (int plane = 0; plane < from_.planes(); ++plane) {
        const auto lanes = lanes_in(from_, group, plane);
        if (std::ranges::any_of(lanes, [&](Lane lane) { return is_needed(lane.channel); })) {
          add_read(group, plane);
        }
      }
    }
    // A constant is a multiple of the first component, by zero.
    if (components_.empty()) add_read(groups[0], from_.channels[0].plane);
  }

  void add_read(const PlaneGroup& group, int plane) {
    const std::vector<Lane> lanes = lanes_in(from_, group, plane);
    const int bytes = from_.sample_bytes();
    const int index = part_.read_count++;
    stage_.source_planes[index] = plane;
    stage_.source_leads[index] = group.lead;
    kernels::PlaneRead& read = part_.reads[index];
    read.first_component = static_cast<int>(components_.size());
    read.components = static_cast<int>(lanes.size());
    read.first_sample = lanes[0].offset / bytes;
    read.component_step = lanes.size() > 1 ? (lanes[1].offset - lanes[0].offset) / bytes : 0;
    read.pixel_step = from_.channels[group.packed ? group.lead : lanes[0].channel].step / bytes;
    read.image = plane;
    for (const Lane& lane : lanes) {
      part_.read_of[components_.size()] = index;
      components_.push_back(lane.channel);
    }
  }

  void lay_out_results() {
    std::ranges::fill(std::span(part_.read_of).subspan(components_.size()), -1);
    part_.component_bits = std::countr_zero(std::bit_ceil(components_.size()));
    part_.patch_width = kernels::patch_columns >> part_.component_bits;
    const int quads = part_.patch_width / kernels::quad_size;
    part_.result_pitch =
        part_.transpose != 0 ? kernels::patch_rows / kernels::quad_size : quads + 1;
    part_.result_stride = kernels::patch_rows * (quads + 1) + 1;
  }

  [[nodiscard]] int component_of(int input) const {
    // A change of colour leaves R, G and B in the first three.
    if (conversion_.changes_colour()) return input;
    return static_cast<int>(std::ranges::find(components_, input) - components_.begin());
  }

  void add_units(const PlaneGroup& group) {
    const int bytes = to_.sample_bytes();
    for (int plane = 0; plane < to_.planes(); ++plane) {
      kernels::StoreUnit* unit = nullptr;
      for (const Lane& lane : lanes_in(to_, group, plane)) {
        const Channel& channel = to_.channels[group.packed ? group.lead : lane.channel];
        // Each unit of a pixel is to be aligned, if the first is.
        const int most =
            channel.step < word_bytes || channel.step % word_bytes == 0 ? word_bytes : bytes;
        if (unit == nullptr || std::cmp_not_equal(unit->offset + unit->bytes, lane.offset) ||
            unit->bytes + bytes > most) {
          unit = &add_unit(group, channel, lane.offset);
        }
        add_channel(*unit, lane.channel);
      }
    }
  }

  kernels::StoreUnit& add_unit(const PlaneGroup& group, const Channel& channel, int offset) {
    stage_.unit_channels[part_.unit_count] = channel;
    kernels::StoreUnit& unit = part_.units[part_.unit_count++];
    const Size size = plane_group_size(to_, group, output_.frame.size);
    unit.frame = {{size.width, size.height}};
    unit.offset = offset;
    unit.step = channel.step;
    const int halved = group.lead != stage_.lead ? 1 : 0;
    part_.full_units += 1 - halved;
    const int width = part_.transpose != 0 ? kernels::patch_rows : part_.patch_width;
    unit.quad_bits = std::countr_zero(static_cast<unsigned>(width / kernels::quad_size) >> halved);
    unit.first_channel = channel_count_;
    return unit;
  }

  void add_channel(kernels::StoreUnit& unit, int channel) {
    stage_.channels[channel_count_] = channel;
    kernels::TargetChannel& target = part_.channels[channel_count_++];
    const double high = to_.max_value();
    int inputs = 0;
    for (int input = 0; input < channel_count; ++input) {
      if (mix_.gain[channel][input] == 0) continue;
      target.inputs[inputs] = component_of(input) * part_.result_stride;
      target.gains[inputs++] = static_cast<float>(mix_.gain[channel][input] / high);
    }
    target.inputs[3] = inputs > 1 ? 1 : 0;
    target.place = 1U << (8 * unit.bytes + to_.shift);

    double offset = mix_.offset[channel];
    const bool dithered = conversion_.dither && channel != alpha_channel;
    if (to_.is_float()) {
      target.scale = static_cast<float>(1 / output_.deviation.at(channel));
      target.bias = static_cast<float>(-output_.mean.at(channel) / output_.deviation.at(channel));
    } else {
      offset += dithered ? -0.5 : tie_bias;
      target.dither = dithered ? static_cast<float>(1 / high) : 0;
      target.scale = static_cast<float>(high);
      part_.borders[channel_count_ - 1] = target.bias = WHOLE_BIAS;
      unit.base -= std::bit_cast<kernels::uint>(WHOLE_BIAS) * target.place;
    }
    target.gains[3] = static_cast<float>(offset / high);
    ++unit.channels;
    unit.bytes += to_.sample_bytes();
  }

  [[nodiscard]] kernels::uint store_path() const {
    const auto units = std::span(part_.units).first(part_.full_units);
    const bool planar = std::ranges::all_of(units, [](const auto& u) { return u.channels == 1; });
    if (to_.type == SampleType::s8) return kernels::path_any;
    if (to_.is_float() && planar && units.size() == colour_channel_count &&
        part_.component_bits == 2) {
      return kernels::path_float_planes;
    }
    const auto is_plain = [](const auto& c) { return c.inputs[3] == 0 && c.dither == 0; };
    const int count = units.back().first_channel + units.back().channels;
    if (to_.type == SampleType::f16 ||
        !std::ranges::all_of(std::span(part_.channels).first(count), is_plain)) {
      return kernels::path_any;
    }
    if (planar) return kernels::path_plain_1;
    if (units.size() > 1 || count != 1 << part_.component_bits) return kernels::path_any;
    return count == 2 ? kernels::path_plain_2 : kernels::path_plain_4;
  }

  const Format& from_;
  const Output& output_;
  const Format& to_;
  const Conversion& conversion_;
  const Mix mix_;
  const std::span<const PlaneGroup> written_;
  FusedStage stage_;
  kernels::Part& part_ = stage_.part;
  std::vector<int> components_;
  int channel_count_ = 0;
};

// The first step takes the components in the order in which they are read.
kernels::ColourChange colour_change(ColourSteps steps, const std::vector<int>& components) {
  auto& to_rgb = std::get<ColourMatrix>(steps.front());
  for (ColourVector& row : to_rgb.gain) {
    row = {row[components[0]], row[components[1]], row[components[2]]};
  }
  return kernel_steps(steps);
}

std::optional<FusedStages> changing_colour(const Plan& plan, const Output& output,
                                           const Conversion& conversion) {
  const Format& from = plan.input.format;
  const std::vector<PlaneGroup> groups = plane_groups(output.frame.format);
  const std::optional<ChromaCell> cell = chroma_cell(plan, output);
  if (from.type != SampleType::u16 || from.has_alpha() || plan.tiling != Tiling::linear ||
      (groups.size() > 1 && !cell)) {
    return std::nullopt;
  }
  const StageMaker maker(plan, output, conversion, groups);
  if (maker.components().size() != colour_channel_count) return std::nullopt;
  FusedStages fused{.stages = {maker.stage()},
                    .colour = colour_change(conversion.steps, maker.components())};
  if (cell) fused.colour.chroma_weights = pixel_weights(*cell);
  return fused;
}

}  // namespace

std::optional<FusedStages> make_fused_stages(const Plan& plan, const Output& output,
                                             const Conversion& conversion) {
  if (output.box || conversion.linear) return std::nullopt;
  if (conversion.changes_colour()) return changing_colour(plan, output, conversion);
  // Weighting takes a pixel from one word.
  const Format& from = plan.input.format;
  if (is_weighted(output, conversion) &&
      (from.type != SampleType::u8 || !plane_groups(from)[0].packed)) {
    return std::nullopt;
  }
  FusedStages fused;
  for (const PlaneGroup& group : plane_groups(output.frame.format)) {
    fused.stages.push_back(StageMaker(plan, output, conversion, {&group, 1}).stage());
  }
  return fused;
}

}  // namespace zescale::gpu
