// Bilinear planes of 8-bit samples: across first, with the rows kept for the next output row.
#include <algorithm>
#include <cmath>

#include "cpu/fixed_weights.hpp"
#include "cpu/gather_table.hpp"
#include "cpu/plane_scaler.hpp"

namespace zescale::cpu {
namespace {

using Reads = TwoTapRow::Reads;

// Half a step from 8-bit weights, and a little from the rounding of the blend.
constexpr double worst_error = 0.52;
constexpr int down_one = 1 << 14;

struct AcrossTable {
  std::vector<std::int32_t> bytes;
  Aligned<std::uint8_t> weights;
};

AcrossTable across_table(const RowKernels& kernels, const PlaneRecipe& recipe) {
  const auto samples = recipe.samples(kernels.vector_bytes);
  AcrossTable table{std::vector<std::int32_t>(2 * samples.size()),
                    Aligned<std::uint8_t>(2 * samples.size())};
  int at = 0;
  for (const PlaneRecipe::Sample& sample : samples) {
    const auto first = static_cast<int>(std::lrint(sample.slot->taps->of(sample.j)[0] * 256));
    const int next_byte = sample.byte + sample.slot->channel.step;
    // A weight of 256 does not fit a byte, so a lone sample is taken twice.
    const int weight = first % 256 == 0 ? 128 : first;
    table.bytes[at] = first == 0 ? next_byte : sample.byte;
    table.weights[at++] = static_cast<std::uint8_t>(weight);
    table.bytes[at] = first == 256 ? sample.byte : next_byte;
    table.weights[at++] = static_cast<std::uint8_t>(256 - weight);
  }
  return table;
}

class TwoTapScaler final : public PlaneScaler {
 public:
  TwoTapScaler(const RowKernels& kernels, const PlaneRecipe& recipe, AcrossTable table)
      : kernels_(kernels),
        plane_index_(recipe.plane()),
        down_(*recipe.down),
        gather_(kernels, table.bytes, recipe.row_bytes),
        weights_(std::move(table.weights)),
        read_ahead_(recipe),
        sink_(recipe.sink),
        cache_(2, recipe.sink.samples) {}

  void start(const SourceFrame& frame) override {
    plane_ = frame[plane_index_];
    cached_rows_ = {-1, -1};
  }

  void scale(int y, void* target) override {
    TwoTapRow row{};
    row.gather = gather_.view();
    row.weights = weights_.data();
    row.lookahead = read_ahead_.after(y, down_, plane_);
    row.sink = sink_;
    row.sink.data = target;
    const int weight = down_one - static_cast<int>(std::lrint(down_.of(y)[0] * down_one));
    if (weight % down_one == 0) {
      row.reads = Reads::one;
      row.sources[0] = plane_.row(down_.first[y] + weight / down_one);
    } else {
      row.keep = y + 1 < down_.size() && std::abs(down_.first[y + 1] - down_.first[y]) < 2;
      choose_rows(down_.first[y], weight, row);
    }
    kernels_.two_tap(row);
  }

  [[nodiscard]] const char* name() const override { return "two-tap"; }

 private:
  // Source row n is cached in place n % 2.
  void choose_rows(int top, int bottom_weight, TwoTapRow& row) {
    const auto is_cached = [this](int n) { return cached_rows_[n % 2] == n; };
    std::array<int, 2> rows = {top, top + 1};
    row.second_weight = bottom_weight;
    if (is_cached(top + 1)) {
      rows = {top + 1, top};
      row.second_weight = down_one - bottom_weight;
    }
    if (!is_cached(rows[0])) {
      row.reads = Reads::both;
    } else {
      row.reads = is_cached(rows[1]) ? Reads::none : Reads::second;
    }
    for (int i = 0; i < 2; ++i) {
      row.sources[i] = plane_.row(rows[i]);
      row.cached[i] = cache_[rows[i] % 2];
      if (row.keep) cached_rows_[rows[i] % 2] = rows[i];
    }
  }

  const RowKernels& kernels_;
  int plane_index_;
  Taps down_;
  GatherTable gather_;
  Aligned<std::uint8_t> weights_;
  ReadAhead read_ahead_;
  RowSink sink_;
  ScratchRows<std::int16_t> cache_;
  std::array<int, 2> cached_rows_{};
  SourcePlane plane_;
};

bool blends_two(const Taps& taps) { return taps.count <= 2 && tap_range(taps).overshoot == 0; }

}  // namespace

std::unique_ptr<PlaneScaler> make_two_tap_scaler(const RowKernels& kernels,
                                                 const PlaneRecipe& recipe) {
  const auto slot_blends_two = [](const PlaneRecipe::Slot& slot) { return blends_two(*slot.taps); };
  if (recipe.format->type != SampleType::u8 || recipe.tolerance < worst_error ||
      !blends_two(*recipe.down) || !std::ranges::all_of(recipe.slots, slot_blends_two)) {
    return nullptr;
  }
  return std::make_unique<TwoTapScaler>(kernels, recipe, across_table(kernels, recipe));
}

}  // namespace zescale::cpu
