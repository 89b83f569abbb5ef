#include "cpu/band_renderer.hpp"

#include <algorithm>

#include "cpu/passes/conversion_passes.hpp"
#include "cpu/passes/pair_passes.hpp"

namespace zescale::cpu {
namespace {

// The first channel in a plane. Its grid is the plane's, but for the chroma of packed 4:2:2.
const Channel& channel_in(const Format& format, int plane) {
  return *std::ranges::find(format.channels, plane, &Channel::plane);
}

// The start of the pixel at (x, y), which is on the chroma grid.
std::uint8_t* pixel_at(const TargetFrame& frame, const Channel& channel, int x, int y) {
  return frame[channel.plane].row(y >> channel.shift_y) + (x >> channel.shift_x) * channel.step;
}

bool has_plain_arithmetic(const Conversion& conversion) {
  return !conversion.linear && !conversion.changes_colour();
}

// The planes of U and V, if they are taken apart from one plane of the source.
Planes split_chroma(const RenderParams& params) {
  const auto& from = params.input().channels;
  const auto& to = params.format.channels;
  if (!has_plain_arithmetic(params.conversion) || !from[1].present() || !to[1].present() ||
      from[1].plane != from[2].plane || to[1].plane == to[2].plane) {
    return {};
  }
  return Planes().set(to[1].plane).set(to[2].plane);
}

// Scalers read many rows at once, which memory serves faster when a picture shrinks, unless those
// rows are long.
bool prefers_repacking(const RenderParams& params) {
  constexpr int long_row_bytes = 12 << 10;
  if (params.output.orientation.mirror_y) return false;  // It prefetches down the picture.
  return params.size == params.placement.source.size() ||
         params.input().row_bytes(0, params.plan.input.size.width) >= long_row_bytes;
}

// The quickest that applies, or null.
std::unique_ptr<Pass> make_tuned_pass(RenderParams& params, Planes planes) {
  if (params.conversion.changes_colour()) return make_sdr_pass(params, planes);
  if (params.conversion.linear) return make_light_pair_pass(params);
  std::unique_ptr<Pass> pass;
  if (planes.count() == 1) {
    if (prefers_repacking(params)) pass = make_repack_pass(params, planes);
    if (!pass) pass = make_direct_pass(params, std::countr_zero(planes.to_ulong()));
    if (!pass) pass = make_repack_pass(params, planes);
  }
  if (!pass) pass = make_yuv_pass(params, planes);
  if (!pass) pass = make_rgb_pass(params);
  return pass ? std::move(pass) : make_word_pass(params, planes);
}

}  // namespace

int Band::edge(int band, int rows, int grid) const {
  return band == count ? rows : std::min((rows * band / count + grid / 2) / grid * grid, rows);
}

BandRenderer::BandRenderer(const RowKernels& kernels, const Plan& plan, const Output& output,
                           const Item& item)
    : params_(kernels, plan, output, item.placement, item.field) {
  const Format& format = params_.format;
  // Planes on one grid share their resampled source if colour mixes, and are apart otherwise.
  const bool shares = params_.conversion.linear || params_.conversion.matrix.mixes();
  Planes done;
  if (const Planes both = split_chroma(params_); both.any()) {
    std::unique_ptr<Pass> pass = make_repack_pass(params_, both);
    // No tuned pass subsamples the chroma of 8-byte pixels, and floats read both at the cost of
    // one.
    if (pass || (params_.input().channels[0].step == 8 && params_.is_subsampled(1))) {
      add_pass(both, format.shift_y(), std::move(pass));
      done = both;
    }
  }
  for (int plane = 0; plane < format.planes(); ++plane) {
    if (done[plane]) continue;
    const Channel& first = channel_in(format, plane);
    Planes planes = Planes().set(plane);
    for (int other = plane + 1; shares && other < format.planes(); ++other) {
      const Channel& channel = channel_in(format, other);
      planes[other] = channel.shift_x == first.shift_x && channel.shift_y == first.shift_y;
    }
    add_pass(planes, first.shift_y, make_tuned_pass(params_, planes));
    done |= planes;
  }

  if (!output.orientation.transpose) return;
  params_.note_kernel("transpose");
  transposed_rows_ = format.channels[0].step == 1 ? 64 : 32;
}

void BandRenderer::add_pass(Planes planes, int shift_y, std::unique_ptr<Pass> pass) {
  if (!pass) pass = make_general_pass(params_, planes, false);
  if (params_.conversion.alpha_weighted) pass = make_alpha_pass(params_, planes, std::move(pass));
  passes_.push_back({planes, shift_y, std::move(pass)});
}

int BandRenderer::grid() const {
  return std::max(transposed_rows_, strip_rows << params_.format.shift_y());
}

void BandRenderer::start(const SourceFrame& frame) {
  packed_input_ = packed_frame_of(frame);
  params_.origins = {};
  if (packed_input_ == nullptr) return start_passes(frame);
  if (!unpacked_) unpacked_.emplace(params_, grid());
}

void BandRenderer::start_passes(const SourceFrame& frame) {
  for (const PlanePass& entry : passes_) entry.pass->start(frame);
}

void BandRenderer::render(Band band, const TargetFrame& frame) {
  const int begin = band.edge(band.index, params_.size.height, grid());
  const int end = band.edge(band.index + 1, params_.size.height, grid());
  if (begin == end) return;
  if (packed_input_ == nullptr) return render_run(begin, end, frame);
  UnpackedRows& source = unpacked_.value();
  for (int top = begin; top < end; top += source.run()) {
    const int bottom = std::min(top + source.run(), end);
    start_passes(source.unpack(*packed_input_, top, bottom));
    render_run(top, bottom, frame);
  }
}

void BandRenderer::render_run(int begin, int end, const TargetFrame& frame) {
  const PackedFrame* packed = packed_frame_of(frame);
  if (packed == nullptr && transposed_rows_ == 0) {
    const Rect& picture = params_.placement.picture;
    TargetFrame rows = frame;
    for (int plane = 0; plane < params_.format.planes(); ++plane) {
      rows[plane].data =
          pixel_at(frame, channel_in(params_.format, plane), picture.x, picture.y + begin);
    }
    return render_rows(begin, end, rows);
  }
  if (!strip_) strip_.emplace(params_.format, Size{params_.size.width, grid()});
  const TargetFrame rows = strip_->as_rows_from(0);
  for (int top = begin; top < end; top += grid()) {
    const int bottom = std::min(top + grid(), end);
    render_rows(top, bottom, rows);
    if (packed != nullptr) {
      packed->pack(strip_->as_rows_from(top), top, bottom);
    } else {
      transpose_strip(top, bottom, rows, frame);
    }
  }
}

// Planes advance together if they share the source's rows, or the rows of a colour change.
int BandRenderer::rows_together() const {
  const int shift_y = params_.format.shift_y();
  if (params_.conversion.changes_colour()) return 1 << shift_y;
  if (params_.input().planes() > 1 || passes_.size() == 1) return 0;
  // So few that the second pass finds them in the level 1 cache.
  constexpr int cached_rows = 4;
  const auto takes_any = [](const PlanePass& entry) { return entry.pass->takes_any_rows(); };
  return std::ranges::all_of(passes_, takes_any) ? cached_rows : strip_rows << shift_y;
}

void BandRenderer::render_rows(int begin, int end, const TargetFrame& rows) {
  const int together = rows_together();
  const int run = together > 0 ? together : end - begin;
  for (int top = begin; top < end; top += run) {
    for (const PlanePass& entry : passes_) {
      const int last = (std::min(top + run, end) - 1) >> entry.shift_y;
      const int step = entry.pass->takes_any_rows() ? run : strip_rows;
      for (int y = top >> entry.shift_y; y <= last; y += step) {
        entry.pass->render(y, std::min(last + 1 - y, step),
                           below(rows, entry.planes, y - (begin >> entry.shift_y)));
      }
    }
  }
}

void BandRenderer::transpose_strip(int begin, int end, const TargetFrame& strip,
                                   const TargetFrame& frame) {
  const Rect& picture = params_.placement.picture;
  const Format& upright = params_.format;
  for (int plane = 0; plane < upright.planes(); ++plane) {
    const Channel& from = channel_in(upright, plane);
    const Channel& to = params_.output.frame.format.channels[&from - upright.channels.data()];
    params_.kernels.transpose(
        {strip[plane].data, strip[plane].stride,
         pixel_at(frame, to, picture.x + begin, picture.y) + (to.offset - from.offset),
         frame[to.plane].stride, from.columns(params_.size.width), from.rows(end - begin),
         from.step, to.step});
  }
}

}  // namespace zescale::cpu
