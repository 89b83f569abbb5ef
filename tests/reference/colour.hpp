// Sample values, colours and light, straight from the standards' formulas.
#pragma once

#include <array>

#include "core/plan.hpp"

namespace zescale::reference {

using Triple = std::array<double, colour_channel_count>;

// The largest sample value; 1 for floats.
double full_scale(const Format& format);

// Between sample values and R, G and B from 0 to 1. Nothing is clipped.
Triple rgb_of(const Triple& samples, const FrameSpec& spec);
Triple samples_of(const Triple& rgb, const FrameSpec& spec);

Triple convert(const Triple& samples, const FrameSpec& from, const FrameSpec& to);
// Whether convert() does anything but keep, drop or add channels.
bool changes_values(const FrameSpec& from, const FrameSpec& to);

double light_of(double signal, Transfer transfer);
double signal_of(double light, Transfer transfer);

}  // namespace zescale::reference
