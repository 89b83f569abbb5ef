#include <cmath>

#include "cpu/passes/conversion_passes.hpp"
#include "cpu/repack/samples.hpp"

namespace zescale::cpu {
namespace {

using Kind = Repacking::Kind;
constexpr int dither_side = 8;

// What a plane's row is made of, before it is known whether the kernels can make it.
struct Recipe {
  std::array<int, 2> planes{};  // The same, unless the row splits.
  SampleRow row;
  std::vector<int> channels;  // By slot; `channel_count` where there is none.
  std::array<Blends, channel_count> across;
  std::array<Blends, max_planes> down;  // By source plane; empty if it is not read.
  int blended_plane = -1;               // One whose rows are blended, if any are.
  std::uint32_t alpha_bits = 0;         // Where the source's alpha lies in every four bytes made.
};

bool any_blend(const Blends& blends) {
  return std::ranges::any_of(blends, [](const Blend& blend) { return blend.eighths != 0; });
}

bool add_channel(RenderParams& params, int c, Recipe& recipe) {
  const Channel& from = params.input().channels[c];
  const Channel& to = params.format.channels[c];
  if (!from.present()) return false;
  const RenderParams::TapPair taps = params.taps(c, c, params.output.box);
  std::optional<Blends> down = as_blends(taps.down);
  std::optional<Blends> across = down ? as_blends(taps.across) : std::nullopt;
  if (!across) return false;
  // The kernel takes a row or two of each plane, and one weight for them all.
  if (!recipe.down[from.plane].empty() && recipe.down[from.plane] != *down) return false;
  if (any_blend(*down)) {
    if (recipe.blended_plane >= 0 && recipe.down[recipe.blended_plane] != *down) return false;
    recipe.blended_plane = from.plane;
  }
  recipe.down[from.plane] = std::move(*down);
  recipe.across[c] = std::move(*across);

  const Conversion& conversion = params.conversion;
  // As a float, a power of two is exactly one, wherever the matrix has left it.
  const auto gain =
      static_cast<float>(c == alpha_channel ? conversion.alpha_gain : conversion.matrix.gain[c][c]);
  const int per_cell = static_cast<int>(params.format.row_bytes(to.plane, 1)) / to.step;
  for (int i = 0; i < per_cell; ++i) {
    const int slot = recipe.row.splits ? (to.plane == recipe.planes[0] ? 0 : 1)
                                       : (to.offset + i * to.step) / params.format.sample_bytes();
    recipe.channels[slot] = c;
    recipe.row.slots[slot] = {
        from,     &recipe.across[c],
        per_cell, i,
        false,    std::ldexp(gain, Repacking::value_bits - params.format.depth)};
  }
  return true;
}

double offset_of(const RenderParams& params, int channel) {
  return channel < colour_channel_count ? params.conversion.matrix.offset[channel] : 0;
}

// Whether values lose nothing before they are rounded.
bool only_shifts(const RenderParams& params, const Recipe& recipe) {
  for (std::size_t i = 0; i < recipe.channels.size(); ++i) {
    int exponent = 0;
    if (offset_of(params, recipe.channels[i]) != 0 ||
        std::frexp(recipe.row.slots[i].gain, &exponent) != 0.5) {
      return false;
    }
  }
  return true;
}

std::optional<Kind> kind_for(const RenderParams& params, const Recipe& recipe) {
  const Format& from = params.input();
  const Format& to = params.format;
  const bool keeps = params.conversion.keeps_values();
  const bool blends_down = recipe.blended_plane >= 0;
  const bool means_down =
      !blends_down || std::ranges::all_of(recipe.down[recipe.blended_plane], &Blend::is_mean);
  const bool byte_means = keeps && from.depth == 8 && means_down;
  if (std::ranges::any_of(recipe.across, any_blend)) {
    return byte_means ? std::optional(Kind::pairs) : std::nullopt;
  }
  if (byte_means) return Kind::shuffle;
  if (keeps && !blends_down) return from.shift == to.shift ? Kind::shuffle : Kind::shifted;

  const bool exact = only_shifts(params, recipe);
  const bool too_deep = std::max(from.depth, to.depth) > most_fixed_depth;
  if (blends_down && (!exact || too_deep)) return std::nullopt;
  if (to.depth > most_fixed_depth && (!exact || from.depth > most_fixed_depth)) return std::nullopt;
  // Dither would show an offset's rounding in values that the output holds exactly.
  const auto has_offset = [&params](int c) { return offset_of(params, c) != 0; };
  if (params.conversion.dither &&
      (params.output.orientation.transpose || std::ranges::any_of(recipe.channels, has_offset))) {
    return std::nullopt;
  }
  return to.type == SampleType::u8 ? Kind::bytes : Kind::shorts;
}

RepackedRow::Offsets offsets_of_row(const RenderParams& params, const Recipe& recipe, int y) {
  const int slots = static_cast<int>(recipe.channels.size());
  const int drop = Repacking::value_bits - recipe.row.kept_bits();
  RepackedRow::Offsets offsets{};
  constexpr int lanes = Repacking::block / 2;
  for (int i = 0; i < 4 * lanes; ++i) {
    // Without dither, blocks need not be full.
    const int sample = params.conversion.dither ? i : i % lanes;
    const SampleRow::Slot& slot = recipe.row.slots[sample % slots];
    const int c = recipe.channels[sample % slots];
    double threshold = 0.5;
    if (params.conversion.dither && c < colour_channel_count) {
      const Rect rect = channel_rect(params.format.channels[c], params.placement.picture);
      threshold = bayer_threshold(rect.x + sample / slots * slot.per_cell + slot.index, rect.y + y);
    }
    offsets[i / (2 * lanes)][i % (2 * lanes)] =
        static_cast<std::int16_t>(std::floor(std::ldexp(offset_of(params, c) + threshold, drop)));
  }
  return offsets;
}

// A byte that is only padding still carries the source's alpha, to show whether it is opaque.
void watch_alpha(const RenderParams& params, Recipe& recipe) {
  const Channel& alpha = params.input().channels[alpha_channel];
  std::vector<SampleRow::Slot>& slots = recipe.row.slots;
  if (recipe.row.kind != Kind::pairs || slots.size() != 4 || is_packed_422(params.format)) return;
  const SampleRow::Slot& colour = slots[1];
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].opaque && alpha.plane == colour.channel.plane) {
      slots[i].channel = alpha;
      slots[i].across = colour.across;
    }
    if (alpha.present() && slots[i].channel == alpha) recipe.alpha_bits = 0xffU << (8 * i);
  }
}

class RepackPass final : public Pass {
 public:
  RepackPass(const RenderParams& params, Recipe& recipe, const Repacker& repacker)
      : repacker_(repacker),
        planes_(recipe.planes),
        down_(std::move(recipe.down)),
        blended_plane_(recipe.blended_plane),
        alpha_bits_(recipe.alpha_bits),
        in_order_(!params.conversion.dither && std::ranges::all_of(down_, [](const Blends& down) {
          return down.empty() || is_run(down);
        })) {
    for (int y = 0; y < dither_side; ++y) offsets_[y] = offsets_of_row(params, recipe, y);
  }

  void start(const SourceFrame& frame) override { frame_ = frame; }
  [[nodiscard]] bool takes_any_rows() const override { return true; }

  bool render(int y, int rows, const TargetFrame& target) override {
    std::uint32_t common = ~0U;
    Repacker::Row row{};
    const std::ptrdiff_t stride = target[planes_[0]].stride;
    const bool joins =
        in_order_ && stride == target[planes_[1]].stride && repacker_.joins(frame_, stride);
    const int together = joins ? rows : 1;
    for (int i = 0; i < rows; i += together) {
      if (blended_plane_ >= 0) row.eighths = down_[blended_plane_][y + i].eighths;
      row.offsets = &offsets_[(y + i) % dither_side];
      row.targets[0] = target[planes_[0]].row(i);
      if (planes_[1] != planes_[0]) row.targets[1] = target[planes_[1]].row(i);
      for (int plane = 0; plane < max_planes; ++plane) {
        if (down_[plane].empty()) continue;
        row.sources[0][plane] = frame_[plane].row(down_[plane][y + i].first);
        row.sources[1][plane] = frame_[plane].row(down_[plane][y + i].second);
      }
      common &= repacker_.make(row, together);
    }
    return alpha_bits_ != 0 && (common & alpha_bits_) == alpha_bits_;
  }

 private:
  Repacker repacker_;
  std::array<int, 2> planes_;
  std::array<Blends, max_planes> down_;
  int blended_plane_;
  std::uint32_t alpha_bits_;
  bool in_order_;  // Rows are made alike, from one source row after another.
  std::array<RepackedRow::Offsets, dither_side> offsets_{};
  SourceFrame frame_;
};

}  // namespace

std::unique_ptr<Pass> make_repack_pass(RenderParams& params, Planes planes) {
  const Format& format = params.format;
  if (params.conversion.matrix.mixes() || format.is_float()) return nullptr;
  const int plane = std::countr_zero(planes.to_ulong());
  const std::size_t cell_bytes = format.row_bytes(plane, 1);
  Recipe recipe;
  recipe.planes = {plane, static_cast<int>(std::bit_width(planes.to_ulong())) - 1};
  SampleRow& row = recipe.row;
  row.splits = planes.count() == 2;
  row.slots.resize(planes.count() * cell_bytes / format.sample_bytes(), {.opaque = true});
  recipe.channels.resize(row.slots.size(), channel_count);
  const Channels channels = computed_channels(params, planes);
  for (int c = 0; c < channel_count; ++c) {
    if (channels[c] && !add_channel(params, c, recipe)) return nullptr;
  }
  const std::optional<Kind> kind = kind_for(params, recipe);
  if (!kind) return nullptr;
  // Both rows must be finished alike, and in whole blocks.
  if (row.splits && *kind != Kind::shuffle && *kind != Kind::shifted &&
      (*kind != Kind::shorts || params.conversion.dither || !only_shifts(params, recipe))) {
    return nullptr;
  }
  row.kind = *kind;
  row.cells = static_cast<int>(format.row_bytes(plane, params.size.width) / cell_bytes);
  row.depth = format.depth;
  row.shift = format.shift;
  row.needs_whole_blocks = params.conversion.dither;
  watch_alpha(params, recipe);
  const std::optional<Repacker> repacker = make_repacker(params.kernels, params.plan.input, row);
  if (!repacker) return nullptr;
  params.note_kernel("repack");
  return std::make_unique<RepackPass>(params, recipe, *repacker);
}

}  // namespace zescale::cpu
