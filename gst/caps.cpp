#include "gst/caps.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include "gst/choose_colour.hpp"
#include "gst/choose_size.hpp"
#include "gst/dma_buf_input.hpp"
#include "gst/errors.hpp"
#include "gst/orientation.hpp"

namespace zescale::gst {
namespace {

constexpr std::array hdr_fields{"mastering-display-info", "content-light-level"};

GstStructure* opened(const GstStructure* fields) {
  GstStructure* open = gst_structure_copy(fields);
  gst_structure_set(open, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height", GST_TYPE_INT_RANGE, 1,
                    G_MAXINT, nullptr);
  if (gst_structure_has_field(open, "pixel-aspect-ratio") != FALSE) {
    gst_structure_set(open, "pixel-aspect-ratio", GST_TYPE_FRACTION_RANGE, 1, G_MAXINT, G_MAXINT, 1,
                      nullptr);
  }
  gst_structure_remove_fields(open, "format", "colorimetry", "chroma-site", nullptr);
  for (const char* name : hdr_fields) gst_structure_remove_field(open, name);
  return open;
}

bool asks_for_change(const VideoFormat& format, const Settings& settings) {
  const Size size = format.size();
  const bool sized = settings.width != 0 || settings.height != 0 || settings.max_size != 0;
  const bool resized =
      (settings.width != 0 && settings.width != size.width) ||
      (settings.height != 0 && settings.height != size.height) ||
      (settings.max_size != 0 && settings.max_size < std::max(size.width, size.height)) ||
      (sized && format.info.par_n != format.info.par_d);
  return resized || source_of(format, settings, nullptr).window != whole(size) ||
         to_orientation(settings.direction) != Orientation{} ||
         settings.post_filter != PostFilter::none;
}

struct Candidate {
  guint structure = 0;
  FormatChoice format;
};

// The structures that lose least of the input first; among equals, in downstream's order.
std::vector<Candidate> rank(const VideoFormat& input, GstCaps* offered) {
  std::vector<Candidate> candidates;
  for (guint i = 0; i < gst_caps_get_size(offered); ++i) {
    if (!is_mappable(gst_caps_get_features(offered, i))) continue;
    const FormatChoice format =
        choose_format(*input.info.finfo, gst_caps_get_structure(offered, i));
    if (format.info != nullptr) candidates.push_back({i, format});
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& c) { return c.format.loss; });
  return candidates;
}

void swap_field_order(GstStructure* fields) {
  const char* order = gst_structure_get_string(fields, "field-order");
  if (order == nullptr) return;
  const GstVideoFieldOrder given = gst_video_field_order_from_string(order);
  if (given == GST_VIDEO_FIELD_ORDER_UNKNOWN) return;
  gst_structure_set(
      fields, "field-order", G_TYPE_STRING,
      given == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST ? "bottom-field-first" : "top-field-first",
      nullptr);
}

Negotiated fixate(GstCaps* input_caps, const VideoFormat& input, Owned<GstCaps> caps,
                  const GstVideoFormatInfo& format, const Settings& settings) {
  const GstStructure* input_fields = gst_caps_get_structure(input_caps, 0);
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  const Source source = source_of(input, settings, nullptr);
  const bool transposed = to_orientation(settings.direction).transpose;
  Shape picture{source.window.size(), input.aspect()};
  if (transposed) {
    std::swap(picture.size.width, picture.size.height);
    std::swap(picture.aspect.numerator, picture.aspect.denominator);
  }

  const SizeChoice choice = choose_size(picture, format, settings, fields);
  const auto [size, aspect] = choice.shape;
  check_size(size.width, size.height, "output");
  gst_structure_set(fields, "format", G_TYPE_STRING, format.name, "width", G_TYPE_INT, size.width,
                    "height", G_TYPE_INT, size.height, nullptr);
  if (aspect != PixelAspect{} || gst_structure_has_field(fields, "pixel-aspect-ratio") != FALSE) {
    gst_structure_set(fields, "pixel-aspect-ratio", GST_TYPE_FRACTION, aspect.numerator,
                      aspect.denominator, nullptr);
  }
  choose_colour(input.info, input_fields, transposed, format, size, fields);
  for (const char* name : hdr_fields) {
    if (const GValue* value = gst_structure_get_value(input_fields, name)) {
      if (accepts(fields, name, value)) gst_structure_set_value(fields, name, value);
    }
  }
  caps.reset(gst_caps_fixate(caps.release()));

  Rendition rendition{parse_video_caps(caps.get(), "output"), std::nullopt};
  if (choice.derived) rendition.derived_from = source.window.size();
  const Framing framing = frame_picture(input, source, rendition, settings);
  if (framing.swaps_fields) swap_field_order(gst_caps_get_structure(caps.get(), 0));
  return {std::move(caps), rendition, framing.changes_nothing};
}

}  // namespace

Owned<GstCaps> video_template_caps() {
  return Owned<GstCaps>(
      gst_caps_from_string(GST_VIDEO_CAPS_MAKE(GST_VIDEO_FORMATS_ALL) "; video/x-raw(ANY)"));
}

Owned<GstCaps> plain_video_caps(bool whole_frames) {
  Owned<GstCaps> caps(gst_caps_from_string(GST_VIDEO_CAPS_MAKE(GST_VIDEO_FORMATS_ALL)));
  if (whole_frames) return caps;
  for (const char* features :
       {GST_CAPS_FEATURE_FORMAT_INTERLACED, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY
        ", " GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION}) {
    gst_caps_append_structure_full(caps.get(),
                                   gst_structure_copy(gst_caps_get_structure(caps.get(), 0)),
                                   gst_caps_features_from_string(features));
  }
  return caps;
}

Owned<GstCaps> filtered(Owned<GstCaps> caps, GstCaps* filter) {
  if (filter == nullptr) return caps;
  return Owned<GstCaps>(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
}

void answer_caps_query(GstQuery* query, const Owned<GstCaps>& caps) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  gst_query_set_caps_result(query, with_dma_bufs_last(filtered(share(caps.get()), filter)).get());
}

Owned<GstCaps> inputs_for(const GstCaps* outputs) {
  if (gst_caps_is_any(outputs) != FALSE) return inputs_for(video_template_caps().get());
  GstCaps* result = gst_caps_new_empty();
  for (guint i = 0; i < gst_caps_get_size(outputs); ++i) {
    const GstStructure* fields = gst_caps_get_structure(outputs, i);
    const GstCapsFeatures* features = gst_caps_get_features(outputs, i);
    if (gst_caps_features_is_any(features) != FALSE) {
      result = gst_caps_merge_structure(result, opened(fields));
      result = gst_caps_merge_structure_full(
          result, opened(fields),
          gst_caps_features_new(GST_CAPS_FEATURE_FORMAT_INTERLACED, nullptr));
    }
    result = gst_caps_merge_structure_full(
        result, is_mappable(features) ? opened(fields) : gst_structure_copy(fields),
        gst_caps_features_copy(features));
  }
  return Owned<GstCaps>(result);
}

// Plain memory converts both ways, and other memory only passes; DMA-BUFs alone go one way.
Owned<GstCaps> outputs_for(const GstCaps* inputs) {
  Owned<GstCaps> outputs = inputs_for(inputs);
  for (guint i = 0; i < gst_caps_get_size(inputs); ++i) {
    if (const Owned<GstCaps> plain = as_plain_memory(inputs, i)) {
      outputs.reset(gst_caps_merge(outputs.release(), inputs_for(plain.get()).release()));
    }
  }
  return outputs;
}

Owned<GstCaps> usable_with(Owned<GstCaps> caps, const Settings& settings) {
  if (std::max({settings.width, settings.height, settings.max_size, settings.crop_left,
                settings.crop_right, settings.crop_top, settings.crop_bottom}) == 0 &&
      settings.direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      settings.post_filter == PostFilter::none) {
    return caps;
  }
  caps.reset(gst_caps_make_writable(caps.release()));
  for (guint i = gst_caps_get_size(caps.get()); i-- > 0;) {
    if (!is_mappable(gst_caps_get_features(caps.get(), i)))
      gst_caps_remove_structure(caps.get(), i);
  }
  return caps;
}

Owned<GstCaps> query_downstream(GstPad* source_pad, GstCaps* input) {
  const Owned<GstCaps> writable(gst_pad_get_pad_template_caps(source_pad));
  const Owned<GstCaps> possible = filtered(outputs_for(input), writable.get());
  const Owned<GstCaps> accepted(gst_pad_peer_query_caps(source_pad, possible.get()));
  return Owned<GstCaps>(
      gst_caps_intersect_full(accepted.get(), possible.get(), GST_CAPS_INTERSECT_FIRST));
}

Negotiated negotiate_output(GstCaps* input, GstCaps* offered, const Settings& settings) {
  const VideoFormat format = parse_video_caps(input, "input");
  if ((!format.mappable || format.dma_buf) && gst_caps_can_intersect(input, offered) != FALSE) {
    if (!asks_for_change(format, settings)) return {share(input), {format, format.size()}, true};
    if (!format.mappable) {
      throw NegotiationError(
          "Frames in " + take_string(gst_caps_features_to_string(gst_caps_get_features(input, 0))) +
          " can only be passed through, but the properties ask for a change. Download them to "
          "system memory first");
    }
  }
  std::exception_ptr first_refusal;
  for (const Candidate& candidate :
       format.mappable ? rank(format, offered) : std::vector<Candidate>{}) {
    try {
      return fixate(input, format, Owned<GstCaps>(gst_caps_copy_nth(offered, candidate.structure)),
                    *candidate.format.info, settings);
    } catch (const Error&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
  if (!format.mappable) {
    throw NegotiationError(
        "Only system memory and linear DMA-BUFs can be converted, and downstream "
        "does not accept " +
        take_string(gst_caps_to_string(input)));
  }
  throw NegotiationError("Downstream accepts nothing that can be made from " +
                         take_string(gst_caps_to_string(input)));
}

}  // namespace zescale::gst
