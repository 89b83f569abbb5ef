// Caps, properties and buffers, from well formed to absurd.
#pragma once

#include <gst/video/video.h>

#include "gst/handles.hpp"
#include "tests/fuzz/choices.hpp"
#undef GST_CAT_DEFAULT

namespace zescale::fuzz {

using gst::Owned;

// Fixed.
Owned<GstCaps> input_caps(Choices& choices);
Owned<GstCaps> downstream_caps(Choices& choices);
// Any that can be written, but `backend` and `device`.
void set_some_property(Choices& choices, gpointer object);
// Meant for `caps`, with a layout, flags and metas of its own.
Owned<GstBuffer> input_buffer(Choices& choices, const GstCaps* caps);

}  // namespace zescale::fuzz
