// The plugin's elements. Each type is registered on first use.
#pragma once

#include <gst/gst.h>

namespace zescale::gst {

GType scale_element_type();

}  // namespace zescale::gst
