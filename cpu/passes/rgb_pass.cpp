#include <cmath>
#include <tuple>

#include "cpu/passes/conversion_passes.hpp"
#include "cpu/repack/samples.hpp"
#include "cpu/scratch.hpp"

namespace zescale::cpu {
namespace {

using Chroma = RgbRow::Chroma;

// How the pixels of a pair draw on chroma, counted from their own sample.
struct Upsampling {
  Blend even;
  Blend odd;
  Chroma kind;
  int before;  // Where RgbRow::ChromaRows::before lies.
};

// The nearest and the blended samples, of centred chroma and of co-sited.
constexpr auto upsamplings = std::to_array<Upsampling>({
    {{0, 0, 0}, {0, 0, 0}, Chroma::shared, 0},
    {{-1, 0, 6}, {0, 1, 2}, Chroma::quarter, -1},
    {{0, 0, 0}, {1, 1, 0}, Chroma::halfway, 1},
    {{0, 0, 0}, {0, 1, 4}, Chroma::halfway, 0},
});

// Every `step`th sample of a channel, from `first` on.
struct Run {
  int channel;
  int first;
  int step;
};

// One or two runs of one source plane, blended down the columns into scratch rows.
class SourceRows {
 public:
  static std::optional<SourceRows> make(const RenderParams& params, Repacking::Kind kind,
                                        const std::vector<Run>& runs, Blends down, int count) {
    const Format& input = params.input();
    std::array<Blends, 2> across;
    SampleRow row{kind, {}, count, runs.size() == 2};
    for (const Run& run : runs) {
      Blends& blends = across[row.slots.size()];
      for (int j = 0; j < count; ++j) blends.emplace_back(run.first + j * run.step, 0, 0);
      row.slots.push_back({.channel = input.channels[run.channel],
                           .across = &blends,
                           .gain = std::ldexp(1, Repacking::value_bits - input.depth)});
    }
    const std::optional<Repacker> repacker = make_repacker(params.kernels, params.plan.input, row);
    if (!repacker) return std::nullopt;
    return SourceRows(*repacker, row, std::move(down));
  }

  // The first and the last value are repeated beside the row.
  [[nodiscard]] std::int16_t* values(int run) { return memory_[run] + row_slack; }
  [[nodiscard]] std::uint8_t* bytes(int run) {
    return reinterpret_cast<std::uint8_t*>(values(run));
  }
  void forget() { held_.reset(); }

  void read(const SourceFrame& frame, int y) {
    const Blend& blend = down_[y];
    if (held_ == blend) return;
    held_ = blend;
    row_.eighths = blend.eighths;
    row_.sources[0][plane_] = frame[plane_].row(blend.first);
    row_.sources[1][plane_] = frame[plane_].row(blend.second);
    std::ignore = repacker_.make(row_);
    for (int run = 0; run < 2; ++run) {
      values(run)[-1] = values(run)[0];
      values(run)[count_] = values(run)[count_ - 1];
    }
  }

 private:
  SourceRows(const Repacker& repacker, const SampleRow& row, Blends down)
      : repacker_(repacker),
        plane_(row.slots[0].channel.plane),
        down_(std::move(down)),
        count_(row.cells),
        memory_(2, row_slack + count_) {
    row_.targets = {bytes(0), row.splits ? bytes(1) : nullptr};
  }

  Repacker repacker_;
  int plane_;
  Blends down_;
  int count_;
  ScratchRows<std::int16_t> memory_;
  Repacker::Row row_{};
  std::optional<Blend> held_;
};

class RgbPass final : public Pass {
 public:
  explicit RgbPass(RenderParams& params)
      : params_(params), width_(params.size.width), pairs_((width_ + 1) / 2) {}

  // False if the kernel cannot make this picture.
  bool prepare() {
    const auto& to = params_.format.channels;
    const bool red_first = to[0].offset < to[2].offset;
    // Red draws on V alone, and blue on U.
    const std::array colours = red_first ? std::array{0, 1, 2} : std::array{2, 1, 0};
    const std::array chroma = red_first ? std::array{2, 1} : std::array{1, 2};
    row_.pixel_bytes = to[0].step;
    row_.alpha_first = to[1].offset == 2;
    row_.pixels = width_;
    return add_luma(chroma) && add_chroma(chroma) && add_alpha() && set_gains(colours, chroma);
  }

  void start(const SourceFrame& frame) override {
    frame_ = frame;
    for (SourceRows& row : rows_) row.forget();
  }

  bool render(int y, int rows, const TargetFrame& target) override {
    for (int row = 0; row < rows; ++row) {
      for (SourceRows& values : rows_) values.read(frame_, y + row);
      if (!luma_rows_.empty()) {
        const Channel& luma = params_.input().channels[0];
        row_.luma_bytes =
            frame_[luma.plane].row(luma_rows_[y + row].first) + first_pixel() * luma.step;
      }
      row_.target = target[0].row(row);
      params_.kernels.conversion.to_rgb(row_);
    }
    return false;
  }

 private:
  struct Axes {
    Blends across;
    Blends down;
  };

  [[nodiscard]] int first_pixel() const { return params_.placement.source.x; }

  std::optional<Axes> axes_of(int channel) {
    const RenderParams::TapPair taps = params_.taps(channel, 0, params_.output.box);
    std::optional<Blends> down = as_blends(taps.down);
    std::optional<Blends> across = down ? as_blends(taps.across) : std::nullopt;
    if (!across) return std::nullopt;
    return Axes{std::move(*across), std::move(*down)};
  }

  // Null if they cannot be read so. Valid until the next call; their memory stays.
  SourceRows* add_rows(Repacking::Kind kind, const std::vector<Run>& runs, const Axes& axes,
                       int count) {
    std::optional<SourceRows> rows = SourceRows::make(params_, kind, runs, axes.down, count);
    return rows ? &rows_.emplace_back(std::move(*rows)) : nullptr;
  }

  // The even and the odd samples of a channel that has one for each pixel.
  SourceRows* add_halves(int channel, const Axes& axes) {
    return add_rows(Repacking::Kind::values,
                    {{channel, first_pixel(), 2}, {channel, first_pixel() + 1, 2}}, axes, pairs_);
  }

  const std::uint8_t* add_bytes(int channel, const Axes& axes) {
    SourceRows* rows =
        add_rows(Repacking::Kind::shuffle, {{channel, first_pixel(), 1}}, axes, width_);
    return rows != nullptr ? rows->bytes(0) : nullptr;
  }

  // Lets the kernel take packed 4:2:2 apart, if the picture begins with a pair of its pixels.
  bool add_unpacking(const std::array<int, 2>& chroma) {
    const Format& input = params_.input();
    if (!is_packed_422(input) || input.depth != 8 || first_pixel() % 2 != 0 ||
        row_.pixel_bytes != 4) {
      return false;
    }
    constexpr int pixels = Repacking::block / 2;
    for (int i = 0; i < pixels; ++i) {
      unpacking_[i] = static_cast<std::uint8_t>(input.channels[0].offset + 2 * i);
      unpacking_[pixels + i] =
          static_cast<std::uint8_t>(input.channels[chroma[i % 2]].offset + i / 2 * 4);
    }
    row_.unpacking = unpacking_.data();
    return true;
  }

  bool add_luma(const std::array<int, 2>& chroma) {
    std::optional<Axes> axes = axes_of(0);
    const auto is_lone = [](const Blend& blend) { return blend.eighths == 0; };
    if (!axes || !is_run(axes->across) || !std::ranges::all_of(axes->down, is_lone)) return false;
    if (params_.input().channels[0].step == 1 || add_unpacking(chroma)) {
      luma_rows_ = std::move(axes->down);
      return true;
    }
    if (params_.input().depth == 8) {
      row_.luma_bytes = add_bytes(0, *axes);
      return row_.luma_bytes != nullptr;
    }
    SourceRows* halves = add_halves(0, *axes);
    if (halves != nullptr) row_.luma = {halves->values(0), halves->values(1)};
    return halves != nullptr;
  }

  bool add_chroma(const std::array<int, 2>& channels) {
    const std::optional<Axes> axes = axes_of(1);
    if (!axes) return false;
    if (params_.input().shift_x() != 0) return add_subsampled(channels, *axes);
    row_.kind = Chroma::halfway;
    for (int i = 0; i < 2; ++i) {
      SourceRows* halves = is_run(axes->across) ? add_halves(channels[i], *axes) : nullptr;
      if (halves == nullptr) return false;
      row_.chroma[i] = {halves->values(1), halves->values(0), halves->values(1)};
    }
    return true;
  }

  bool add_subsampled(const std::array<int, 2>& channels, const Axes& axes) {
    const auto& from = params_.input().channels;
    const Rect rect = channel_rect(from[1], params_.placement.source);
    const auto is_pattern = [&](const Upsampling& pattern) {
      return follows(axes.across, rect.x, rect.right() - 1, [&](int x) {
        const Blend& blend = x % 2 == 0 ? pattern.even : pattern.odd;
        return Blend(rect.x + x / 2 + blend.first, rect.x + x / 2 + blend.second, blend.eighths);
      });
    };
    const auto* pattern = std::ranges::find_if(upsamplings, is_pattern);
    if (pattern == upsamplings.end()) return false;
    row_.kind = pattern->kind;
    if (row_.unpacking != nullptr && row_.kind == Chroma::shared) return axes.down == luma_rows_;
    const int together = from[1].plane == from[2].plane ? 2 : 1;
    for (int first = 0; first < 2; first += together) {
      std::vector<Run> runs(together);
      for (int i = 0; i < together; ++i) runs[i] = {channels[first + i], rect.x, 1};
      SourceRows* rows = add_rows(Repacking::Kind::values, runs, axes, rect.width);
      if (rows == nullptr) return false;
      for (int i = 0; i < together; ++i) {
        const std::int16_t* own = rows->values(i);
        row_.chroma[first + i] = {own + pattern->before, own, own + 1};
      }
    }
    return true;
  }

  bool add_alpha() {
    if (!params_.input().has_alpha() || !params_.format.has_alpha()) return true;
    const std::optional<Axes> axes =
        params_.input().depth == 8 ? axes_of(alpha_channel) : std::nullopt;
    if (axes) row_.alpha = add_bytes(alpha_channel, *axes);
    return row_.alpha != nullptr;
  }

  bool set_gains(const std::array<int, 3>& colours, const std::array<int, 2>& chroma) {
    const ColourMatrix& matrix = params_.conversion.matrix;
    const int depth = params_.input().depth;
    // From a value to an output sample with its fraction bits, times 2^15.
    const auto scaled = [&](int colour, int input) {
      return static_cast<int>(std::lrint(
          std::ldexp(matrix.gain[colours[colour]][input], depth + RgbRow::fraction_bits)));
    };
    row_.luma_gain = static_cast<std::uint16_t>(scaled(0, 0));
    for (int i = 0; i < 2; ++i) {
      row_.outer_gains[i] = static_cast<std::int16_t>(scaled(2 * i, chroma[i]));
      row_.middle_gains[i] = static_cast<std::int16_t>(scaled(1, chroma[i]));
    }
    for (int c = 0; c < 3; ++c) {
      row_.offsets[c] = static_cast<std::int16_t>(
          std::lrint(std::ldexp(matrix.offset[colours[c]] + 0.5, RgbRow::fraction_bits)));
    }
    return scaled(1, 0) == scaled(0, 0) && scaled(2, 0) == scaled(0, 0) &&
           scaled(0, chroma[1]) == 0 && scaled(2, chroma[0]) == 0;
  }

  RenderParams& params_;
  int width_;
  int pairs_;
  RgbRow row_{};
  std::array<std::uint8_t, Repacking::block> unpacking_{};
  std::vector<SourceRows> rows_;
  Blends luma_rows_;  // Empty unless the kernel reads the source's luma itself.
  SourceFrame frame_;
};

}  // namespace

std::unique_ptr<Pass> make_rgb_pass(RenderParams& params) {
  const Format& format = params.format;
  if (params.kernels.conversion.to_rgb == nullptr || params.input().family != Family::yuv ||
      format.family != Family::rgb || format.type != SampleType::u8 || format.planes() != 1 ||
      params.conversion.dither || params.size != params.placement.source.size()) {
    return nullptr;
  }
  auto pass = std::make_unique<RgbPass>(params);
  if (!pass->prepare()) return nullptr;
  params.note_kernel("to-rgb");
  return pass;
}

}  // namespace zescale::cpu
