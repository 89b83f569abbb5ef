#include "tests/bench/driver/check.hpp"

#include <algorithm>

#include "core/thread_pool.hpp"
#include "tests/reference/compare.hpp"

namespace zescale::bench {
namespace {

SourceFrame as_source(const Frame& frame) {
  SourceFrame source;
  for (int p = 0; p < max_planes; ++p) {
    source[p] = {frame.planes()[p].data, frame.planes()[p].stride};
  }
  return source;
}

}  // namespace

PixelCheck::PixelCheck(const Workload& workload)
    : expected_(workload.outputs.size() * workload.pictures()) {
  const Plan plan = workload.plan();
  const std::vector<Rect> regions = workload.regions_of(0);
  std::vector<Frame> inputs;
  for (int i = 0; i < workload.batch; ++i) {
    fill_noise(plan.input, inputs.emplace_back(plan.input).planes(), i);
  }
  const auto render = [&](int index, int /*worker*/) {
    const int output = index / workload.pictures();
    const int picture = index % workload.pictures();
    Item item = reference::plain_item(plan, output);
    if (!regions.empty()) item.placement.source = regions[picture];
    expected_[index] =
        reference::render(plan, output, item, as_source(inputs[picture % workload.batch]));
  };
  ThreadPool::shared()->run(static_cast<int>(expected_.size()), ThreadPool::processors(), render);
}

std::vector<Frame> PixelCheck::blank_pictures() const {
  std::vector<Frame> pictures;
  pictures.reserve(expected_.size());
  for (const reference::Expected& one : expected_) pictures.emplace_back(one.output.frame);
  return pictures;
}

PixelError PixelCheck::compare(const std::vector<Frame>& pictures, bool sampler) const {
  PixelError error;
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    const FrameSpec& spec = expected_[i].output.frame;
    const reference::Comparison comparison =
        reference::compare(expected_[i], {spec.format, spec.size, as_source(pictures[i])},
                           sampler ? reference::Sampler::hardware : reference::Sampler::none);
    error.largest = std::max(error.largest, comparison.max_error);
    if (error.fault.empty()) error.fault = comparison.fault;
  }
  return error;
}

}  // namespace zescale::bench
