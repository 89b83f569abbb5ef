// Sound that is encoded again.
#pragma once

#include <vector>

#include "pipeline.hpp"

namespace command {

// Adds unlinked elements that encode one of the usual layouts, up to 5.1.
// They warn if that is not the sound's own.
std::vector<GstElement*> add_sound_encoder(Pipeline& pipeline, const GstCaps* sound,
                                           const char* factory);

}  // namespace command
