// Caps negotiation for an output of video.
#pragma once

#include "gst/framing.hpp"
#include "gst/handles.hpp"

namespace zescale::gst {

// Every format in plain memory, and anything else for passing through. Sizes past the limits are
// refused later, where the error can say what the limit is.
Owned<GstCaps> video_template_caps();

// The frames that can be read, for elements that pass no others through. `whole_frames` leaves out
// alternate fields, and overlays that are still to be drawn.
Owned<GstCaps> readable_video_caps(bool whole_frames);

// Answers a caps query with those of `caps` that its filter allows.
void answer_caps_query(GstQuery* query, const Owned<GstCaps>& caps);

// What `caps` on one side allow on the other, in either direction. Properties play no part here:
// negotiate_output() applies them, and can name a contradiction. `filter` may be null.
Owned<GstCaps> transform_video_caps(GstCaps* caps, GstCaps* filter);

// Takes the caps to offer upstream, and leaves out the kinds of memory that can only be passed
// through, unless the properties ask for nothing. Hardware decoders would choose them.
Owned<GstCaps> usable_with(Owned<GstCaps> caps, const Settings& settings);

// What the peer of `source_pad` accepts of what `input` can become; all of that if it has no peer.
Owned<GstCaps> query_downstream(GstPad* source_pad, GstCaps* input);

struct Negotiated {
  Owned<GstCaps> caps;
  Rendition rendition;
  bool passthrough = false;  // Unless a buffer's crop meta says otherwise.
};

// Chooses among `offered`, which query_downstream() gave. `settings.direction` is already resolved.
// Throws an Error that names the cause.
Negotiated negotiate_output(GstCaps* input, GstCaps* offered, const Settings& settings);

}  // namespace zescale::gst
