#include "gst/caps/choose_caps.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>
#include <vector>

#include "gst/base/errors.hpp"
#include "gst/base/orientation.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/choose_colour.hpp"
#include "gst/caps/converter_caps.hpp"
#include "gst/memory/cuda_memory.hpp"
#include "gst/memory/dma_buf_caps.hpp"

namespace zescale::gst {
namespace {

bool asks_for_change(const VideoFormat& format, const Settings& settings, const KeptSize* kept) {
  return resizes({format.size(), format.aspect()}, settings, kept) ||
         input_geometry(format, settings, nullptr).window != whole(format.size()) ||
         to_orientation(settings.direction) != Orientation{} ||
         settings.post_filter != PostFilter::none;
}

struct Candidate {
  guint structure = 0;
  FormatChoice format;
  bool cuda = false;
  RangeChange range = RangeChange::none;
};

// The structures that lose least of the input first; among equals, CUDA memory and then in
// downstream's order. Frames that are not on the card go there only if they have no other choice,
// and any frames into DMA-BUFs only if they have none at all. On a device, a format that cannot be
// made there is offered only for passing the input on.
std::vector<Candidate> rank(const VideoFormat& input, GstCaps* offered, bool cuda_named,
                            const Settings& settings) {
  const bool on_card = input.cuda && settings.allows_cuda();
  std::vector<Candidate> candidates;
  for (guint i = 0; i < gst_caps_get_size(offered); ++i) {
    const bool cuda = is_cuda_caps(offered, i);
    if (cuda ? !cuda_named : !is_mappable(gst_caps_get_features(offered, i))) continue;
    const GstStructure* fields = gst_caps_get_structure(offered, i);
    const FormatChoice format = choose_format(input, fields, settings.colour_options());
    if (format.info == nullptr || (cuda && !is_cuda_output_format(format.info->name))) continue;
    candidates.push_back({i, format, cuda, least_range_change(input.info, fields)});
  }
  const bool only_dma_bufs = candidates.empty();
  for (guint i = 0; only_dma_bufs && i < gst_caps_get_size(offered); ++i) {
    const Owned<GstCaps> plain = as_plain_memory(offered, i, false);
    if (!plain) continue;
    const FormatChoice format =
        choose_format(input, gst_caps_get_structure(plain.get(), 0), settings.colour_options());
    if (format.info == nullptr || find_format(format.info->name) == nullptr) continue;
    candidates.push_back({i, format});
  }
  if (!on_card && !std::ranges::all_of(candidates, &Candidate::cuda))
    std::erase_if(candidates, [](const Candidate& c) { return c.cuda; });
  std::ranges::stable_sort(candidates, {}, [](const Candidate& c) {
    return std::tuple(c.range, c.format.loss, !c.cuda);
  });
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

// `offer` is one structure.
Negotiated fixate(GstCaps* input_caps, const VideoFormat& input, const Owned<GstCaps>& offer,
                  const GstVideoFormatInfo& format, const Settings& settings,
                  const KeptSize* kept) {
  const bool dma_buf = is_dma_buf_caps(offer.get());
  Owned<GstCaps> caps(dma_buf ? as_plain_memory(offer.get()).release()
                              : gst_caps_copy(offer.get()));
  const GstStructure* input_fields = gst_caps_get_structure(input_caps, 0);
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  const InputGeometry source = input_geometry(input, settings, nullptr);
  Shape picture{source.window.size(), input.aspect()};
  if (to_orientation(settings.direction).transpose) picture = picture.transposed();

  const SizeChoice choice = choose_size(picture, format, settings, fields, kept);
  const auto [size, aspect] = choice.shape;
  check_size(size.width, size.height, "output");
  gst_structure_set(fields, "format", G_TYPE_STRING, format.name, "width", G_TYPE_INT, size.width,
                    "height", G_TYPE_INT, size.height, nullptr);
  if (aspect != PixelAspect{} || gst_structure_has_field(fields, "pixel-aspect-ratio") != FALSE) {
    gst_structure_set(fields, "pixel-aspect-ratio", GST_TYPE_FRACTION, aspect.numerator,
                      aspect.denominator, nullptr);
  }
  choose_colour(input, input_fields, settings, format, size, fields);
  // Where the input's caps leave it out, downstream's list is still open.
  if (gst_structure_has_field(fields, "interlace-mode") != FALSE) {
    gst_structure_fixate_field_string(
        fields, "interlace-mode", gst_video_interlace_mode_to_string(input.info.interlace_mode));
  }
  caps.reset(gst_caps_fixate(caps.release()));
  if (dma_buf) caps = as_dma_buf(caps.get(), gst_caps_get_structure(offer.get(), 0));

  Rendition rendition{parse_video_caps(caps.get(), "output"), std::nullopt};
  if (choice.derived) rendition.derived_from = source.window.size();
  const FrameGeometry geometry = frame_geometry(input, source, rendition, settings);
  if (geometry.swaps_fields) swap_field_order(gst_caps_get_structure(caps.get(), 0));
  return {std::move(caps), rendition, geometry.changes_nothing, {choice, picture.proportions()}};
}

}  // namespace

Negotiated negotiate_output(GstCaps* input, GstCaps* offered, const Settings& settings,
                            DeviceOutputs allowed, const KeptSize* kept) {
  const VideoFormat format = parse_video_caps(input, "input");
  if (settings.converter.in_use) return negotiate_as_converter(input, format, offered, settings);
  const bool may_pass =
      is_dma_buf_caps(input) ? allowed.passes_dma_bufs : !format.mappable || format.cuda;
  const bool passes = may_pass && gst_caps_can_intersect(input, offered) != FALSE;
  if (passes && !asks_for_change(format, settings, kept)) return passed_through(input, format);
  require_readable_modifier(input, settings.tiled_input);
  if (passes && !format.mappable) {
    throw NegotiationError(
        "Frames in " + take_string(gst_caps_features_to_string(gst_caps_get_features(input, 0))) +
        " can only be passed through, but the properties ask for a change. Download them to "
        "system memory first");
  }
  std::exception_ptr first_refusal;
  for (const Candidate& candidate : format.mappable
                                        ? rank(format, offered, allowed.makes_cuda, settings)
                                        : std::vector<Candidate>{}) {
    try {
      return fixate(input, format, Owned<GstCaps>(gst_caps_copy_nth(offered, candidate.structure)),
                    *candidate.format.info, settings, kept);
    } catch (const Error&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
  if (!format.mappable) {
    throw NegotiationError(
        "Only system memory, CUDA memory and linear DMA-BUFs can be converted, and downstream "
        "does not accept " +
        take_string(gst_caps_to_string(input)));
  }
  throw NegotiationError("Downstream accepts nothing that can be made from " +
                         take_string(gst_caps_to_string(input)));
}

}  // namespace zescale::gst
