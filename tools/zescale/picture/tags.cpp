#include "tags.hpp"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace command {
namespace {

// A big-endian number; bytes past the end are left out.
std::uint32_t number(std::string_view bytes, std::size_t offset, std::size_t length) {
  std::uint32_t value = 0;
  for (const char byte : bytes.substr(std::min(offset, bytes.size()), length)) {
    value = value << 8 | static_cast<std::uint8_t>(byte);
  }
  return value;
}

// The data of a chunk before the pixels, or nothing.
std::string_view png_chunk(std::string_view file, std::string_view name) {
  for (std::size_t at = 8; at + 8 <= file.size(); at += std::size_t{12} + number(file, at, 4)) {
    const std::string_view found = file.substr(at + 4, 4);
    if (found == name) return file.substr(at + 8, number(file, at, 4));
    if (found == "IDAT") break;
  }
  return {};
}

// Takes the numbers of ITU-T H.273.
void set_colorimetry(unsigned primaries, unsigned transfer, Picture& picture, Console& console) {
  const auto is_one_of = [](unsigned number, std::initializer_list<unsigned> numbers) {
    return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
  };
  // Viewers show unspecified colours, and those of SDR video, as sRGB.
  if (is_one_of(primaries, {2, 5, 6})) primaries = srgb_primaries;
  if (is_one_of(transfer, {1, 2, 6, 14, 15})) transfer = srgb_transfer;
  if (!is_one_of(primaries, {1, 9, 11, 12}) || !is_one_of(transfer, {13, 16, 18})) {
    console.warn("its colour space is not converted, and is taken to be sRGB.");
  } else if (primaries != srgb_primaries || transfer != srgb_transfer) {
    picture.primaries = static_cast<int>(primaries);
    picture.transfer = static_cast<int>(transfer);
    picture.profile.clear();
  }
}

using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Curve = std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)>;
using Chromaticities = std::array<double, 8>;  // x and y of white, red, green and blue.

constexpr Chromaticities srgb{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};

// A gamma of 0 stands for sRGB's curve.
Profile make_profile(double gamma, const Chromaticities& xy, bool gray) {
  constexpr std::array srgb_curve{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  const Curve curve(gamma > 0 ? cmsBuildGamma(nullptr, 1 / gamma)
                              : cmsBuildParametricToneCurve(nullptr, 4, srgb_curve.data()),
                    cmsFreeToneCurve);
  const cmsCIExyY white{xy[0], xy[1], 1};
  const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return {gray ? cmsCreateGrayProfile(&white, curve.get())
               : cmsCreateRGBProfile(&white, &primaries, curves.data()),
          cmsCloseProfile};
}

void apply_png_gamma(std::string_view file, Picture& picture, Console& console) {
  constexpr double unit = 100000;
  double gamma = number(png_chunk(file, "gAMA"), 0, 4) / unit;
  if (std::abs(gamma - 1 / 2.2) < 0.01) gamma = 0;  // What writers of sRGB put there.
  Chromaticities xy = srgb;
  bool differs = gamma > 0;
  const std::string_view chunk = png_chunk(file, "cHRM");
  for (std::size_t i = 0; chunk.size() == 4 * xy.size() && i < xy.size(); ++i) {
    xy[i] = number(chunk, 4 * i, 4) / unit;
    differs = differs || std::abs(xy[i] - srgb[i]) > 0.002;
  }
  if (!differs) return;

  const bool gray = picture.channels == 1;
  const Profile from = make_profile(gamma, xy, gray);
  const Profile to = make_profile(0, srgb, gray);
  const cmsUInt32Number layout = COLORSPACE_SH(gray ? PT_GRAY : PT_RGB) |
                                 CHANNELS_SH(gray ? 1 : 3) | EXTRA_SH(picture.channels / 4) |
                                 BYTES_SH(picture.depth / 8);
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      from && to ? cmsCreateTransform(from.get(), layout, to.get(), layout,
                                      INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE)
                 : nullptr,
      cmsDeleteTransform);
  if (!transform) {
    console.warn("its gamma or chromaticities make no sense, and it is taken to be sRGB.");
    return;
  }
  cmsDoTransform(transform.get(), picture.pixels.get(), picture.pixels.get(),
                 picture.width * picture.height);
  console.warn("its gamma and chromaticities are converted to sRGB's.");
}

}  // namespace

bool is_animated(std::string_view file, FileType type) {
  if (type == FileType::png) return number(png_chunk(file, "acTL"), 0, 4) > 1;
  const std::string_view brand = type == FileType::heif ? file.substr(8, 4) : "";
  return brand == "avis" || brand == "msf1" || brand.starts_with("hev");
}

bool has_every_scan(std::string_view file, int components) {
  constexpr std::uint32_t start_of_scan = 0xda;
  std::int64_t missing = std::int64_t{64} * components;
  for (std::size_t at = 2; (at = file.find('\xff', at)) != std::string_view::npos;) {
    const std::uint32_t marker = number(file, ++at, 1);
    // Stuffing, padding and restarts have no length.
    if (marker < 0xc0 || marker == 0xff || (marker >= 0xd0 && marker < start_of_scan)) continue;
    const std::size_t end = at + 1 + number(file, at + 1, 2);
    // A scan's header ends in its first and last coefficients, and its lowest bit.
    if (marker == start_of_scan && number(file, end - 1, 1) % 16 == 0) {
      const std::int64_t last = number(file, end - 2, 1);
      missing -= number(file, at + 3, 1) * (last - number(file, end - 3, 1) + 1);
    }
    at = end;
  }
  return missing <= 0;
}

void remove_png_resolution(std::string& file) {
  const std::string_view data = png_chunk(file, "pHYs");
  if (!data.empty()) file.erase(data.data() - file.data() - 8, data.size() + 12);
}

void apply_colour_tags(std::string_view file, FileType type, Picture& picture, Console& console) {
  if (type == FileType::heif && picture.profile.empty()) {
    const std::size_t box = file.substr(0, file.find("mdat")).find("colrnclx");
    if (box == std::string_view::npos) return;
    set_colorimetry(number(file, box + 8, 2), number(file, box + 10, 2), picture, console);
  } else if (type == FileType::png) {
    if (const std::string_view chunk = png_chunk(file, "cICP"); !chunk.empty()) {
      set_colorimetry(number(chunk, 0, 1), number(chunk, 1, 1), picture, console);
      picture.limited_range = chunk.size() == 4 && chunk[3] == 0;
    } else if (picture.profile.empty() && png_chunk(file, "sRGB").empty()) {
      apply_png_gamma(file, picture, console);
    }
  }
}

}  // namespace command
