#include "api/scale.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "api/colour.hpp"
#include "api/cuda.hpp"

namespace zescale::api {
namespace {

// The input, and what the settings take of it.
struct Source {
  Source(const Settings& settings, Frame given)
      : frame(given), orientation(to_orientation(settings.direction)) {
    if (frame.samples.name.empty()) throw Error(ErrorKind::invalid, "the input has no format");
    check_size(frame.width, frame.height, "input");
    check_fit(settings);
    complete_input_colour(given);
    colour = colour_of(given, "input");
    window = apply_crop(whole(frame.size()), settings);
  }

  [[nodiscard]] Size preferred(const Settings& settings, const Format& format) const {
    const Shape shape{window.size(), {}};
    return preferred_size(orientation.transpose ? shape.transposed() : shape,
                          {1 << format.shift_x(), 1 << format.shift_y()}, settings);
  }

  [[nodiscard]] Plan plan(const Settings& settings, const FrameColour& output) const {
    Plan plan;
    plan.input = colour.spec;
    plan.window = window;
    plan.outputs.push_back(
        output_for(settings, orientation, colour.spec, colour.tags, output.spec, output.tags));
    return plan;
  }

  Frame frame;
  Orientation orientation;
  FrameColour colour;
  Rect window;
};

// Whether the size follows from the picture's.
bool complete_size(Frame& output, const Source& source, const Settings& settings) {
  const Size wanted = source.preferred(settings, output.samples);
  if (output.size() == Size{}) {
    output.width = wanted.width;
    output.height = wanted.height;
  } else if (settings.is_set() && output.size() != wanted) {
    throw Error(ErrorKind::invalid, "the settings (" + settings.describe() + ") ask for " +
                                        size_text(wanted) + ", but the output is " +
                                        size_text(output.size()));
  }
  check_size(output.width, output.height, "output");
  return output.size() == wanted && !settings.is_box();
}

// As complete_size().
bool complete_output(Frame& output, const Source& source, const Settings& settings) {
  if (output.samples.name.empty()) output.samples = source.frame.samples;
  const bool fills = complete_size(output, source, settings);
  complete_output_colour(output, source.frame, settings);
  return fills;
}

// A frame on the card is never downloaded, so nothing but CUDA will do for it.
DeviceRequest device_for(const Settings& settings, const Frame& input, const Frame& output) {
  if (!input.on_card() && !output.on_card()) return {settings.backend, settings.device};
  if (settings.backend != BackendChoice::automatic && settings.backend != BackendChoice::cuda) {
    throw Error(ErrorKind::invalid, "CUDA memory needs backend=auto or cuda, not " +
                                        find_setting("backend").text(settings));
  }
  gpu::SharedContext context =
      cuda_context((input.on_card() ? input : output).cuda_context, settings.device);
  if (input.on_card() && output.on_card() && input.cuda_context != output.cuda_context &&
      cuda_context(output.cuda_context, settings.device).handle != context.handle) {
    throw Error(ErrorKind::invalid, "the input and the output lie in different CUDA contexts");
  }
  return {BackendChoice::cuda, context.device, std::move(context)};
}

Job job_for(const DeviceRequest& request, const Frame& input, const Frame& output) {
  Job job;
  SourceFrame& source = job.inputs.emplace_back();
  std::ranges::transform(planes_of(input, request.context.handle, "input"), source.begin(),
                         [](const TargetPlane& plane) {
                           return SourcePlane{plane.data, plane.stride, plane.memory};
                         });
  job.targets.emplace_back().frame = planes_of(output, request.context.handle, "output");
  return job;
}

Rect clipped(const Rect& region, double margin, const Rect& window) {
  const Rect part = grown_and_clipped(region, margin, window);
  if (!part.empty()) return part;
  throw Error(ErrorKind::invalid,
              "the region " + rect_text(region) + " is empty or outside the picture");
}

// The planes of the item at `index` of `items`.
Frame item_at(Frame items, std::size_t index) {
  const Format& format = items.samples;
  auto* next = static_cast<std::uint8_t*>(items.data[0]);
  if (next == nullptr) throw Error(ErrorKind::invalid, "the tensor has no data");
  next += index * format.frame_bytes(items.size());
  for (int p = 0; p < format.planes(); ++p) {
    items.data[p] = next;
    items.stride[p] = 0;
    next += format.row_bytes(p, items.width) * items.height;
  }
  return items;
}

}  // namespace

Frame describe_output(const Settings& settings, Frame input, Frame output) {
  const Source source(settings, input);
  complete_output(output, source, settings);
  choose_colour_change(source.colour.tags, colour_of(output, "output").tags,
                       settings.colour_options());  // For its errors.
  return output;
}

RunReport scale(SessionCache& sessions, const Settings& settings, Frame input, Frame output) {
  const Source source(settings, input);
  check_size(output.width, output.height, "output");
  const bool fills = complete_output(output, source, settings);
  Plan plan = source.plan(settings, colour_of(output, "output"));
  Output& only = plan.outputs.front();
  only.placement = place(
      fit_request(settings, source.orientation, source.window, output.size(), fills), only.frame);

  const DeviceRequest request = device_for(settings, input, output);
  Job job = job_for(request, input, output);
  job.targets.front().items = {
      {.placement = only.placement, .border_color = settings.border_color}};
  return sessions.run(request, plan, settings.threads, std::move(job));
}

Format item_format(const Settings& settings) {
  return tensor_item({}, settings.layout, settings.type, settings.channels).format;
}

std::vector<Region> tiles_of(const Settings& settings, Frame input, Size item) {
  const Source source(settings, input);
  return tiles(
      source.window,
      {settings.tile_width, settings.tile_height, settings.tile_overlap, settings.tile_whole}, item,
      source.orientation);
}

TensorReport make_tensor(SessionCache& sessions, const Settings& settings, Frame input,
                         std::span<const Rect> regions, Frame items) {
  const Source source(settings, input);
  check_size(items.width, items.height, "output");
  // describe_output() cannot know of the tensor, and keeps to the chroma of a picture's format.
  if (items.samples.name.empty()) items.samples = source.frame.samples;
  const bool described = items.size() == source.preferred(settings, items.samples);
  if (!described) items.samples = item_format(settings);
  const bool fills = complete_size(items, source, settings) && regions.empty();
  items.samples = item_format(settings);
  Plan plan = source.plan(
      settings,
      {tensor_item(items.size(), settings.layout, settings.type, settings.channels), tensor_tags});
  Output& output = plan.outputs.front();
  const Normalisation values =
      normalisation(settings.mean, settings.deviation, settings.type, settings.channels);
  output.mean = values.mean;
  output.deviation = values.deviation;

  TensorReport report;
  if (!values.warning.empty()) report.warnings = values.warning + "\n";
  const double margin = settings.source == TensorSource::tiles ? 0 : settings.region_margin;
  std::vector<Item> all;
  for (const Rect& region : regions.empty() ? std::span(&source.window, 1) : regions) {
    const Placement placement =
        place(fit_request(settings, source.orientation, clipped(region, margin, source.window),
                          items.size(), fills),
              output.frame);
    all.push_back({.placement = placement, .border_color = settings.border_color});
    report.items.push_back({placement.picture, output_to_source(placement, source.orientation)});
  }
  plan.dynamic_crop = !regions.empty();
  output.placement =
      plan.dynamic_crop ? Placement{plan.window, whole(items.size())} : all.front().placement;
  // Rounded up, so that a number of regions that changes needs few plans.
  const std::size_t batch = std::min<std::size_t>(std::bit_ceil(all.size()), max_batch);
  output.batch = static_cast<int>(batch);

  const DeviceRequest request = device_for(settings, input, items);
  for (std::size_t first = 0; first < all.size(); first += batch) {
    const auto part = std::span(all).subspan(first, std::min(batch, all.size() - first));
    Job job = job_for(request, input, item_at(items, first));
    Target& target = job.targets.front();
    target.items.assign(part.begin(), part.end());
    target.pictures = static_cast<int>(part.size());
    target.picture_stride = static_cast<std::ptrdiff_t>(items.samples.frame_bytes(items.size()));
    RunReport run = sessions.run(request, plan, settings.threads, std::move(job));
    report.stats = std::move(run.stats);
    report.warnings += run.warnings;
  }
  return report;
}

}  // namespace zescale::api
