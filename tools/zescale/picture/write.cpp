#include "image.hpp"
#include "picture.hpp"
#include "tags.hpp"

namespace command {
namespace {

constexpr int webp_side = 16383;

Image wrap(const Picture& picture) {
  const bool deep = picture.depth == 16;
  Image image(vips_image_new_from_memory(picture.pixels.get(), picture.size(), picture.width,
                                         picture.height, picture.channels,
                                         deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR));
  check(image ? 0 : -1);
  if (picture.channels == 1) {
    image->Type = deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  } else {
    image->Type = deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
  }
  image->Xres = image->Yres = 72 / 25.4;  // In a millimetre: EXIF's value for "unknown".
  if (!picture.profile.empty()) {
    vips_image_set_blob_copy(image.get(), VIPS_META_ICC_NAME, picture.profile.data(),
                             picture.profile.size());
  }
  return picture.channels == 4 && !picture.has_alpha ? bands(image, 0, 3) : std::move(image);
}

Image on_white(const Image& image) {
  const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> white(
      VIPS_AREA(vips_array_double_newv(1, 255.0)), vips_area_unref);
  return derive(vips_flatten, image, "background", white.get());
}

}  // namespace

void write_picture(const Picture& picture, const Task& task, OutputFile& output, Console& console) {
  start_vips();
  Image image = wrap(picture);
  // Otherwise libvips makes up an EXIF block. Stripping would take the profile too.
  const gboolean strip = picture.profile.empty();
  g_autofree void* data = nullptr;
  std::size_t size = 0;
  if (task.output_type == FileType::png) {
    check(vips_pngsave_buffer(image.get(), &data, &size, "strip", strip, "filter",
                              VIPS_FOREIGN_PNG_FILTER_ALL, nullptr));
  } else if (task.output_type == FileType::webp) {
    if (picture.width > webp_side || picture.height > webp_side) {
      throw std::runtime_error("WebP holds at most " + std::to_string(webp_side) +
                               " pixels a side.");
    }
    check(vips_webpsave_buffer(image.get(), &data, &size, "strip", strip, "Q", task.quality,
                               nullptr));
  } else {
    if (picture.has_alpha) {
      console.warn("JPEG has no alpha, so the picture is laid on white.");
      image = on_white(image);
    }
    // A scaled-down picture has detail in every pixel, so chroma is not subsampled.
    check(vips_jpegsave_buffer(image.get(), &data, &size, "strip", strip, "Q", task.quality,
                               "subsample_mode", VIPS_FOREIGN_SUBSAMPLE_OFF, nullptr));
  }
  std::string file(static_cast<const char*>(data), size);
  if (task.output_type == FileType::png) remove_png_resolution(file);
  output.write(file);
}

}  // namespace command
