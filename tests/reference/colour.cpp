#include "tests/reference/colour.hpp"

#include <algorithm>
#include <cmath>

namespace zescale::reference {
namespace {

// sample = zero + span * value, with luma and RGB from 0 to 1, and chroma from -0.5 to 0.5.
struct Coding {
  double zero = 0;
  double span = 1;
  bool operator==(const Coding&) const = default;
};

Coding coding(const FrameSpec& spec, int channel) {
  if (spec.format.is_float()) return {};
  const bool chroma = channel > 0 && spec.format.family != Family::rgb;
  const double step = (1 << spec.format.depth) / 256.0;
  if (spec.colour.range == Range::full) return {chroma ? 128 * step : 0, full_scale(spec.format)};
  return chroma ? Coding{128 * step, 224 * step} : Coding{16 * step, 219 * step};
}

Triple values_of(const Triple& samples, const FrameSpec& spec) {
  Triple values{};
  const int channels = spec.format.family == Family::gray ? 1 : colour_channel_count;
  for (int channel = 0; channel < channels; ++channel) {
    const Coding code = coding(spec, channel);
    values[channel] = (samples[channel] - code.zero) / code.span;
  }
  return values;
}

Triple coded(Triple values, const FrameSpec& spec) {
  for (int channel = 0; channel < colour_channel_count; ++channel) {
    const Coding code = coding(spec, channel);
    values[channel] = code.zero + code.span * values[channel];
  }
  return values;
}

Triple luma_weights(Matrix matrix) {
  const auto with_green = [](double red, double blue) { return Triple{red, 1 - red - blue, blue}; };
  if (matrix == Matrix::bt601) return with_green(0.299, 0.114);
  if (matrix == Matrix::bt709) return with_green(0.2126, 0.0722);
  if (matrix == Matrix::bt2020) return with_green(0.2627, 0.0593);
  return matrix == Matrix::fcc ? with_green(0.30, 0.11) : with_green(0.212, 0.087);
}

bool needs_matrix(const FrameSpec& from, const FrameSpec& to) {
  const Family a = from.format.family;
  const Family b = to.format.family;
  if (a == Family::yuv && b == Family::yuv) return from.colour.matrix != to.colour.matrix;
  return (a == Family::rgb) != (b == Family::rgb);
}

double signed_power(double x, double exponent) {
  return std::copysign(std::pow(std::abs(x), exponent), x);
}

// 0 unless the function is a pure power.
double pure_gamma(Transfer transfer) {
  if (transfer == Transfer::linear) return 1;
  if (transfer == Transfer::gamma18) return 1.8;
  if (transfer == Transfer::gamma20) return 2;
  if (transfer == Transfer::gamma22) return 2.2;
  if (transfer == Transfer::gamma28) return 2.8;
  return transfer == Transfer::adobe_rgb ? 563.0 / 256 : 0;
}

// A power with a straight piece near black.
struct Toe {
  double slope;
  double light_end;
  double signal_end;
  double alpha;
  double exponent;
};

Toe toe(Transfer transfer) {
  if (transfer == Transfer::srgb) return {12.92, 0.0031308, 0.04045, 1.055, 1 / 2.4};
  if (transfer == Transfer::bt2020_12) return {4.5, 0.0181, 0.08145, 1.0993, 0.45};
  if (transfer == Transfer::smpte240m) return {4, 0.0228, 0.0913, 1.1115, 0.45};
  return {4.5, 0.018, 0.081, 1.099, 0.45};
}

// 0 unless the function is logarithmic.
double decades(Transfer transfer) {
  if (transfer == Transfer::log100) return 2;
  return transfer == Transfer::log316 ? 2.5 : 0;
}

// ITU-R BT.2100.
constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c1 = 3424.0 / 4096;
constexpr double pq_c2 = 2413.0 / 128;
constexpr double pq_c3 = 2392.0 / 128;
constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 0.28466892;
constexpr double hlg_c = 0.55991073;

}  // namespace

double full_scale(const Format& format) { return format.is_float() ? 1 : (1 << format.depth) - 1; }

Triple rgb_of(const Triple& samples, const FrameSpec& spec) {
  const Triple values = values_of(samples, spec);
  if (spec.format.family == Family::rgb) return values;
  const auto [kr, kg, kb] = luma_weights(spec.colour.matrix);
  const auto [y, u, v] = values;
  const double red = y + 2 * (1 - kr) * v;
  const double blue = y + 2 * (1 - kb) * u;
  return {red, (y - kr * red - kb * blue) / kg, blue};
}

Triple samples_of(const Triple& rgb, const FrameSpec& spec) {
  if (spec.format.family == Family::rgb) return coded(rgb, spec);
  const auto [kr, kg, kb] = luma_weights(spec.colour.matrix);
  const double y = kr * rgb[0] + kg * rgb[1] + kb * rgb[2];
  return coded({y, (rgb[2] - y) / (2 * (1 - kb)), (rgb[0] - y) / (2 * (1 - kr))}, spec);
}

Triple convert(const Triple& samples, const FrameSpec& from, const FrameSpec& to) {
  if (needs_matrix(from, to)) return samples_of(rgb_of(samples, from), to);
  return coded(values_of(samples, from), to);
}

bool changes_values(const FrameSpec& from, const FrameSpec& to) {
  return needs_matrix(from, to) || coding(from, 0) != coding(to, 0);
}

double light_of(double signal, Transfer transfer) {
  if (const double gamma = pure_gamma(transfer); gamma != 0) return signed_power(signal, gamma);
  if (const double range = decades(transfer); range != 0) {
    return signal == 0 ? 0 : std::pow(10, range * (signal - 1));
  }
  if (transfer == Transfer::pq) {
    const double root = std::pow(std::clamp(signal, 0.0, 1.0), 1 / pq_m2);
    return std::pow(std::max(root - pq_c1, 0.0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
  }
  if (transfer == Transfer::hlg) {
    const double x = std::abs(signal);
    return std::copysign(x <= 0.5 ? x * x / 3 : (std::exp((x - hlg_c) / hlg_a) + hlg_b) / 12,
                         signal);
  }
  const Toe curve = toe(transfer);
  if (signal < curve.signal_end) return signal / curve.slope;
  return std::pow((signal + curve.alpha - 1) / curve.alpha, 1 / curve.exponent);
}

double signal_of(double light, Transfer transfer) {
  if (const double gamma = pure_gamma(transfer); gamma != 0) return signed_power(light, 1 / gamma);
  if (const double range = decades(transfer); range != 0) {
    return light <= 0 ? 0 : std::max(0.0, 1 + std::log10(light) / range);
  }
  if (transfer == Transfer::pq) {
    const double power = std::pow(std::clamp(light, 0.0, 1.0), pq_m1);
    return std::pow((pq_c1 + pq_c2 * power) / (1 + pq_c3 * power), pq_m2);
  }
  if (transfer == Transfer::hlg) {
    const double x = 12 * std::abs(light);
    return std::copysign(x <= 1 ? std::sqrt(x) / 2 : hlg_a * std::log(x - hlg_b) + hlg_c, light);
  }
  const Toe curve = toe(transfer);
  if (light < curve.light_end) return light * curve.slope;
  return curve.alpha * std::pow(light, curve.exponent) - (curve.alpha - 1);
}

}  // namespace zescale::reference
