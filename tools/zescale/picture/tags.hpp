// What PNG, HEIF and JPEG files say about their colours and frames, and libvips does not pass on.
#pragma once

#include <string_view>

#include "picture.hpp"

namespace command {

bool is_animated(std::string_view file, FileType type);

// Whether a JPEG's scans give every bit of every coefficient. libjpeg does not miss whole scans.
bool has_every_scan(std::string_view file, int components);

// libvips writes one even for a picture that has no resolution.
void remove_png_resolution(std::string& file);

// Makes the file's colour tags hold: as its transfer and primaries, or by converting it to sRGB.
// An ICC profile goes before PNG's gamma and chromaticities.
void apply_colour_tags(std::string_view file, FileType type, Picture& picture, Console& console);

}  // namespace command
