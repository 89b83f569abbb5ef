// Bilinear planes of 8-bit samples: across first, then down.
#include <algorithm>
#include <cmath>

#include "cpu/fixed_weights.hpp"
#include "cpu/gather_table.hpp"
#include "cpu/plane_scaler.hpp"

namespace zescale::cpu {
namespace {

// Half a step from 8-bit weights, and a little from the rounding of the blend.
constexpr double worst_error = 0.52;
constexpr int down_one = 1 << 15;
constexpr int bytes_ahead = 256;

struct AcrossTable {
  std::vector<std::int32_t> bytes;
  Aligned<std::uint8_t> weights;
};

// Where in the row the table's entry `index` belongs, for a sink of bytes.
int place_of(const RowKernels& kernels, int index) {
  const int half = kernels.window_bytes / 2;
  const int words = kernels.vector_bytes / 2;
  const int lane = index % words;
  return index / (2 * words) * (2 * words) + lane / half * 2 * half + index / words % 2 * half +
         lane % half;
}

AcrossTable across_table(const RowKernels& kernels, const PlaneRecipe& recipe) {
  const auto samples = recipe.samples(kernels);
  const bool to_bytes = recipe.sink.kind == RowSink::Kind::bytes;
  AcrossTable table{std::vector<std::int32_t>(2 * samples.size()),
                    Aligned<std::uint8_t>(2 * samples.size())};
  int at = 0;
  for (int index = 0; index < std::ssize(samples); ++index) {
    const PlaneRecipe::Sample& sample = samples[to_bytes ? place_of(kernels, index) : index];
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

// How a strip goes down the source.
struct Program {
  std::array<TwoTapStrip::Step, strip_rows> steps{};
  std::array<int, 2 * strip_rows> loads{};
  int load_count = 0;
};

Program program_for(const Taps& down, int top) {
  const bool upward = down.first.front() > down.first.back();
  Program program;
  std::array<int, 2> held = {-1, -1};
  for (int y = top; y < std::min(top + strip_rows, down.size()); ++y) {
    const int first = down.first[y];
    const auto first_weight = static_cast<int>(std::lrint(down.of(y)[0] * down_one));
    const auto weight_of = [&](int row) {
      if (row == first) return first_weight;
      return row == first + 1 ? down_one - first_weight : 0;
    };
    TwoTapStrip::Step& step = program.steps[y - top];
    while (weight_of(held[0]) + weight_of(held[1]) != down_one) {
      int row = upward ? first + 1 : first;
      if (weight_of(row) == 0 || row == held[1]) row = upward ? first : first + 1;
      held = {held[1], row};
      program.loads[program.load_count++] = row;
      ++step.loads;
    }
    for (int i = 0; i < 2; ++i) {
      step.weights[i] = static_cast<std::uint16_t>(-weight_of(held[i])) * 0x10001U;
    }
  }
  return program;
}

class TwoTapScaler final : public PlaneScaler {
 public:
  TwoTapScaler(const RowKernels& kernels, const PlaneRecipe& recipe, AcrossTable table)
      : kernels_(kernels),
        plane_index_(recipe.plane()),
        gather_(kernels, table.bytes, recipe.row_bytes),
        weights_(std::move(table.weights)),
        sink_(recipe.sized_sink(kernels)),
        lookahead_(*recipe.down, recipe.bytes_read()),
        ahead_(table.bytes.front() > table.bytes.back() ? -bytes_ahead : bytes_ahead) {
    for (int y = 0; y < recipe.down->size(); y += strip_rows) {
      programs_.push_back(program_for(*recipe.down, y));
    }
  }

  std::uint32_t scale(const SourceFrame& frame, int y, Strip target) override {
    const SourcePlane& plane = frame[plane_index_];
    const Program& program = programs_[y / strip_rows];
    TwoTapStrip strip{gather_.view(), weights_.data(), program.steps, {}, ahead_, sink_, target};
    for (int i = 0; i < program.load_count; ++i) strip.loads[i] = plane.row(program.loads[i]);
    const int columns = (sink_.samples - 1) / kernels_.vector_bytes + 1;
    return kernels_.two_tap(strip, lookahead_.after(plane, y, columns * program.load_count));
  }

  [[nodiscard]] const char* name() const override { return "two-tap"; }

 private:
  const RowKernels& kernels_;
  int plane_index_;
  GatherTable gather_;
  Aligned<std::uint8_t> weights_;
  RowSink sink_;
  Lookahead lookahead_;
  int ahead_;
  std::vector<Program> programs_;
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
