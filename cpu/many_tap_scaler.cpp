// Filters of any length in fixed point: down the columns into an unclipped row, then across it.
#include <algorithm>
#include <cmath>

#include "cpu/fixed_weights.hpp"
#include "cpu/gather_table.hpp"
#include "cpu/plane_scaler.hpp"

namespace zescale::cpu {
namespace {

constexpr int most_depth = 12;

// As many as let each weight fit 16 bits, and each sum of samples up to `peak` fit 32.
int weight_bits(const TapRange& range, double peak) {
  const double limit =
      std::min(32000 / range.largest_weight, 2.0e9 / (peak * (1 + 2 * range.overshoot)));
  return std::ilogb(limit);
}

// The source bytes that the first pass sums: those read, but no fewer than a vector.
struct Span {
  int first_byte;
  int bytes;
};

Span summed_span(const RowKernels& kernels, const PlaneRecipe& recipe, const ReadAhead& read) {
  const int bytes = std::max(read.end_byte() - read.first_byte(), kernels.vector_bytes);
  return {std::min(read.first_byte(), recipe.row_bytes - bytes), bytes};
}

class ManyTapScaler final : public PlaneScaler {
 public:
  ManyTapScaler(const RowKernels& kernels, const PlaneRecipe& recipe, FixedWeights down,
                const FixedWeights& across)
      : kernels_(kernels),
        format_(*recipe.format),
        plane_index_(recipe.plane()),
        down_(*recipe.down),
        down_weights_(std::move(down)),
        read_ahead_(recipe),
        span_(summed_span(kernels, recipe, read_ahead_)),
        step_(recipe.slots.front().channel.step / format_.sample_bytes()),
        // A last pair with one tap reads one pixel further.
        middle_(1, span_.bytes / format_.sample_bytes() + step_),
        carry_(down_.count > rows_per_sum ? 1 : 0, span_.bytes),
        gather_(kernels, paired_bytes(recipe), 2 * static_cast<int>(middle_.stride())),
        across_weights_(paired_weights(recipe, across)),
        across_pairs_(across.count / 2),
        across_bits_(across.bits),
        sink_(recipe.sink) {}

  void start(const SourceFrame& frame) override { plane_ = frame[plane_index_]; }

  void scale(int y, void* target) override {
    sum_columns(y);
    ManyTapRow row{gather_.view(),
                   across_weights_.data(),
                   across_pairs_,
                   4 * step_,
                   across_bits_ + middle_bits - format_.depth,
                   middle_[0],
                   read_ahead_.after(y, down_, plane_),
                   sink_};
    row.sink.data = target;
    kernels_.many_tap(row);
  }

  [[nodiscard]] const char* name() const override { return "many-tap"; }

 private:
  // Each sample's first two taps, in the middle row.
  [[nodiscard]] std::vector<std::int32_t> paired_bytes(const PlaneRecipe& recipe) const {
    std::vector<std::int32_t> bytes;
    for (const PlaneRecipe::Sample& sample : recipe.samples(kernels_.vector_bytes)) {
      const int first = 2 * ((sample.byte - span_.first_byte) / format_.sample_bytes());
      const int second = first + 2 * step_;
      bytes.insert(bytes.end(), {first, first + 1, second, second + 1});
    }
    return bytes;
  }

  [[nodiscard]] Aligned<std::int16_t> paired_weights(const PlaneRecipe& recipe,
                                                     const FixedWeights& across) const {
    const int group = kernels_.vector_bytes;
    const auto samples = recipe.samples(group);
    Aligned<std::int16_t> weights(samples.size() * static_cast<std::size_t>(across.count));
    std::int16_t* to = weights.data();
    for (int first = 0; first < std::ssize(samples); first += group) {
      for (int tap = 0; tap < across.count; tap += 2) {
        for (int i = first; i < first + group; ++i) {
          to = std::copy_n(across.of(samples[i].j) + tap, 2, to);
        }
      }
    }
    return weights;
  }

  void sum_columns(int y) {
    ColumnSums sums{};
    sums.samples = span_.bytes / format_.sample_bytes();
    sums.wide = format_.type == SampleType::u16;
    sums.sample_shift = format_.shift;
    sums.result_shift = down_weights_.bits - (middle_bits - format_.depth);
    sums.carry = carry_[0];
    sums.result = middle_[0];
    for (int tap = 0; tap < down_weights_.count; tap += rows_per_sum) {
      const int count = std::min(down_weights_.count - tap, rows_per_sum);
      for (int k = 0; k < count; ++k) {
        sums.rows[k] =
            plane_.row(down_.first[y] + std::min(tap + k, down_.count - 1)) + span_.first_byte;
      }
      sums.weights = down_weights_.of(y) + tap;
      sums.pairs = count / 2;
      sums.first = tap == 0;
      sums.last = tap + count == down_weights_.count;
      kernels_.sum_columns(sums);
    }
  }

  const RowKernels& kernels_;
  Format format_;
  int plane_index_;
  Taps down_;
  FixedWeights down_weights_;
  ReadAhead read_ahead_;
  Span span_;
  int step_;  // In samples.
  ScratchRows<std::int16_t> middle_;
  ScratchRows<std::int32_t> carry_;
  GatherTable gather_;
  Aligned<std::int16_t> across_weights_;
  int across_pairs_;
  int across_bits_;
  RowSink sink_;
  SourcePlane plane_;
};

}  // namespace

std::unique_ptr<PlaneScaler> make_many_tap_scaler(const RowKernels& kernels,
                                                  const PlaneRecipe& recipe) {
  const Format& format = *recipe.format;
  const PlaneRecipe::Slot& first = recipe.slots.front();
  const auto like_first = [&first](const PlaneRecipe::Slot& slot) {
    return slot.taps == first.taps && slot.channel.step == first.channel.step;
  };
  if (format.depth > most_depth || !std::ranges::all_of(recipe.slots, like_first)) return nullptr;

  const TapRange down_range = tap_range(*recipe.down);
  const TapRange across_range = tap_range(*first.taps);
  if (down_range.overshoot > 0.95 || across_range.overshoot > 0.95) return nullptr;
  const double middle_peak = (1 + down_range.overshoot) * (1 << middle_bits);
  FixedWeights down = fixed_weights(*recipe.down, weight_bits(down_range, format.max_value()));
  const FixedWeights across = fixed_weights(*first.taps, weight_bits(across_range, middle_peak));

  const double middle_error =
      down.error * format.max_value() + std::ldexp(0.5, format.depth - middle_bits);
  const double error = middle_error * (1 + 2 * across_range.overshoot) +
                       across.error * format.max_value() * (1 + 2 * down_range.overshoot);
  if (error > recipe.tolerance) return nullptr;
  return std::make_unique<ManyTapScaler>(kernels, recipe, std::move(down), across);
}

}  // namespace zescale::cpu
