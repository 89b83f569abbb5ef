#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "image.hpp"
#include "picture.hpp"
#include "tags.hpp"

namespace command {
namespace {

// The loader is named, so that none of libvips's others (PDF, SVG, scripts) ever gets a file.
const char* loader_for(FileType type) {
  constexpr std::array loaders{"pngload_buffer", "jpegload_buffer", "webpload_buffer",
                               "gifload_buffer", "tiffload_buffer", "magickload_buffer",
                               "heifload_buffer"};
  const char* loader = loaders.at(static_cast<std::size_t>(type));
  if (vips_type_find("VipsOperation", loader) != 0) return loader;
  throw std::runtime_error(std::string("This libvips has no ") + loader + ".");
}

// Reads the header. The pixels are decoded when they are asked for, from `file`.
Image open(std::string_view file, FileType type, int shrink = 1) {
  const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> blob(
      VIPS_AREA(vips_blob_new(nullptr, file.data(), file.size())), vips_area_unref);
  VipsImage* opened = nullptr;
  check(vips_call(loader_for(type), blob.get(), &opened, "access", VIPS_ACCESS_SEQUENTIAL,
                  "fail_on", VIPS_FAIL_ON_ERROR, shrink > 1 ? "shrink" : nullptr, shrink, nullptr));
  Image image(opened);
  const std::int64_t pixels = std::int64_t{image->Xsize} * image->Ysize;
  const std::string size = std::to_string(image->Xsize) + "x" + std::to_string(image->Ysize);
  if (image->Xsize > 32767 || image->Ysize > 32767 || pixels > (1 << 28)) {
    throw std::runtime_error("It is " + size +
                             ", and the limits are 32767 a side and 2^28 pixels.");
  }
  // Some decoders fill a whole frame before they miss any data. These four formats cannot pack
  // 10,000 pixels into a byte.
  const bool bounded = type != FileType::webp && type != FileType::tiff && type != FileType::heif;
  if (bounded && pixels > (1 << 24) && pixels / 10000 > std::ssize(file)) {
    throw std::runtime_error("It is too short for a picture of " + size + ".");
  }
  return image;
}

bool has(const Image& image, const char* field) {
  return vips_image_get_typeof(image.get(), field) != 0;
}

std::string_view blob(const Image& image, const char* field) {
  const void* data = nullptr;
  std::size_t size = 0;
  if (has(image, field)) check(vips_image_get_blob(image.get(), field, &data, &size));
  return {static_cast<const char*>(data), size};
}

// The colour space that an ICC profile describes: "RGB ", "GRAY" or "CMYK".
std::string_view profile_space(std::string_view profile) {
  return profile.size() >= 20 ? profile.substr(16, 4) : "";
}

// Without a profile, as viewers do: each ink takes away its share of the light.
Image inks_to_rgb(const Image& image) {
  const Image light = derive(vips_invert, image);
  VipsImage* product = nullptr;
  check(vips_multiply(bands(light, 0, 3).get(), bands(light, 3, 1).get(), &product, nullptr));
  const double top = image->BandFmt == VIPS_FORMAT_USHORT ? 65535 : 255;
  Image rgb = derive(vips_cast, derive(vips_linear1, Image(product), 1 / top, 0.5), image->BandFmt);
  if (image->Bands == 4) return rgb;
  VipsImage* joined = nullptr;
  check(vips_bandjoin2(rgb.get(), bands(image, 4, 1).get(), &joined, nullptr));
  return Image(joined);
}

// To gray or RGB, with or without alpha, in 8 or 16 bits.
Image to_plain_samples(Image image, Console& console) {
  const VipsInterpretation space = vips_image_guess_interpretation(image.get());
  if (space == VIPS_INTERPRETATION_CMYK) {
    const bool profiled = profile_space(blob(image, VIPS_META_ICC_NAME)) == "CMYK";
    console.warn(profiled ? "CMYK is converted to sRGB, by its profile."
                          : "CMYK with no profile is converted to RGB, so colours may be off.");
    image = derive(vips_copy,
                   profiled ? derive(vips_icc_transform, image, "srgb", "embedded", TRUE, "intent",
                                     VIPS_INTENT_PERCEPTUAL, "black_point_compensation", TRUE)
                            : inks_to_rgb(image));
    vips_image_remove(image.get(), VIPS_META_ICC_NAME);
  } else if (image->Coding != VIPS_CODING_NONE || space == VIPS_INTERPRETATION_LAB ||
             space == VIPS_INTERPRETATION_LABS || space == VIPS_INTERPRETATION_XYZ ||
             space == VIPS_INTERPRETATION_scRGB) {
    console.warn("its colours are converted to sRGB.");
    image = derive(vips_colourspace, image, VIPS_INTERPRETATION_sRGB);
  } else if (image->BandFmt != VIPS_FORMAT_UCHAR && image->BandFmt != VIPS_FORMAT_USHORT) {
    throw std::runtime_error("Its samples are signed or of 32 bits, and have no fixed white.");
  }
  if (image->Bands <= 4) return image;
  console.warn("its channels past the fourth are left out.");
  return bands(image, 0, 4);
}

// zescale has no format for gray with alpha, nor for 16-bit RGB without.
Image to_native_channels(Image image) {
  if (image->Bands == 3 && image->BandFmt == VIPS_FORMAT_USHORT) {
    return derive(vips_bandjoin_const1, image, 65535.0);
  }
  if (image->Bands != 2) return image;
  const Image gray = bands(image, 0, 1);
  std::array parts{gray.get(), gray.get(), image.get()};
  VipsImage* joined = nullptr;
  check(vips_bandjoin(parts.data(), &joined, parts.size(), nullptr));
  return Image(joined);
}

// Strip by strip on this thread, so that a damaged file fails before it has filled much memory.
void read_pixels(const Image& image, Picture& picture) {
  constexpr int strip = 16;
  const std::unique_ptr<VipsRegion, Unref> region(vips_region_new(image.get()));
  for (int top = 0; top < picture.height; top += strip) {
    const VipsRect rows{0, top, picture.width, std::min(strip, picture.height - top)};
    check(vips_region_prepare(region.get(), &rows));
    for (int y = top; y < top + rows.height; ++y) {
      std::memcpy(picture.pixels.get() + y * picture.stride(), VIPS_REGION_ADDR(region.get(), 0, y),
                  picture.stride());
    }
  }
}

Picture decode(Image image, Console& console) {
  const int orientation = vips_image_get_orientation(image.get());
  image = to_plain_samples(std::move(image), console);
  const bool alpha = image->Bands % 2 == 0;
  image = to_native_channels(std::move(image));
  Picture picture(image->Xsize, image->Ysize, image->Bands,
                  image->BandFmt == VIPS_FORMAT_USHORT ? 16 : 8);
  picture.has_alpha = alpha;
  picture.orientation = orientation;
  picture.profile = blob(image, VIPS_META_ICC_NAME);
  read_pixels(image, picture);
  return picture;
}

// libjpeg only warns of missing data, and paints gray in its place.
bool means_missing_data(const std::string& warning) {
  for (const char* words : {"remature end", "bad Huffman", "bad arithmetic", "instead of RST"}) {
    if (warning.find(words) != std::string::npos) return true;
  }
  return false;
}

Picture decode_jpeg(std::string& file, Image image, int shrink, Console& console) {
  constexpr std::string_view end_marker = "\xff\xd9";
  const int components = image->Bands;
  Picture picture;
  try {
    picture = decode(shrink > 1 ? open(file, FileType::jpeg, shrink) : std::move(image), console);
  } catch (const std::runtime_error&) {
    // If only the end marker is missing, then with one it decodes with no warning at all.
    if (file.ends_with(end_marker)) throw;
    image.reset();
    file.append(file.ends_with('\xff') ? end_marker.substr(1) : end_marker);
    picture = decode(open(file, FileType::jpeg, shrink), console);
    if (!take_vips_error().empty() || !has_every_scan(file, components)) throw;
  }
  if (const std::string warning = take_vips_error(); means_missing_data(warning)) {
    throw std::runtime_error(warning);
  }
  return picture;
}

// A factor that divides both sides, so that every pixel stays in its place.
int shrink_factor(const Image& image, const ShrinkLimit& limit) {
  const double most = limit(image->Xsize, image->Ysize, vips_image_get_orientation(image.get()));
  int factor = 8;
  while (factor > 1 &&
         (factor > most || image->Xsize % factor != 0 || image->Ysize % factor != 0)) {
    factor /= 2;
  }
  return factor;
}

void warn_of_losses(const Image& image, std::string_view file, FileType type, Console& console) {
  if (vips_image_get_n_pages(image.get()) > 1 || is_animated(file, type)) {
    console.warn("it is animated or has several pages, and only one picture is kept.");
  }
  if (image->Xres > 0 && image->Yres > 0 && std::abs(image->Xres / image->Yres - 1) > 0.02) {
    console.warn(
        "its pixels are not square, and are taken to be. Its true shape needs width, height and "
        "fit=stretch.");
  }
  bool described = has(image, VIPS_META_XMP_NAME) || has(image, VIPS_META_IPTC_NAME);
  g_auto(GStrv) fields = vips_image_get_fields(image.get());
  for (gchar** field = fields; *field != nullptr; ++field) {
    for (const char* word : {"-Make", "-Model", "-DateTime", "-Artist", "-Copyright", "-GPS",
                             "-ImageDescription", "png-comment-"}) {
      described = described || std::strstr(*field, word) != nullptr;
    }
  }
  if (described) console.warn("its metadata, such as the date, place or author, is left out.");
}

}  // namespace

Picture read_picture(const Task& task, const ShrinkLimit& limit, Console& console) {
  if (!task.input) return test_picture();
  start_vips();
  const FileType type = task.input_type;
  std::string file = read_file(*task.input);
  Image image = open(file, type);
  warn_of_losses(image, file, type, console);
  if (type == FileType::jpeg) {
    const int shrink = shrink_factor(image, limit);
    return decode_jpeg(file, std::move(image), shrink, console);
  }
  Picture picture = decode(std::move(image), console);
  if (type == FileType::heif) picture.orientation = 1;  // libheif has set it upright.
  apply_colour_tags(file, type, picture, console);
  return picture;
}

}  // namespace command
