#include "tests/gpu/clip.hpp"

#include "tests/reference/compare.hpp"
#include "tests/reference/patterns.hpp"

namespace zescale::test {

Plan small_plan(std::string_view format, Method method) {
  const Format& found = *find_format(format);
  return simple_plan({found, {48, 32}, {}}, {found, {20, 14}, {}}, {method});
}

Clip::Clip(const Plan& plan, std::size_t frames, const std::vector<reference::Layout>& layouts) {
  frames_.reserve(frames);
  for (std::size_t i = 0; i < frames; ++i) {
    const reference::Layout& layout = layouts[i % layouts.size()];
    frames_.push_back({reference::Picture(plan.input, layout),
                       reference::Picture(plan.outputs[0].frame, layout),
                       {},
                       {}});
    Frame& frame = frames_.back();
    fill(frame.input, reference::Pattern::noise, reference::Alpha::opaque, i);
    frame.expected = reference::render(plan, frame.input.source());
    frame.job = {{frame.input.source()}, {frame.output.target()}};
    frame.job.targets[0].items = {reference::plain_item(plan)};
  }
}

std::string Clip::play(Stream& stream) {
  for (Frame& frame : frames_) fill(frame.output, reference::Pattern::flat);
  const std::size_t depth = stream.depth();
  for (std::size_t done = 0, sent = 0; done < frames_.size(); ++done) {
    while (sent < frames_.size() && sent - done < depth) stream.submit(frames_[sent++].job);
    stream.wait();
    const Frame& frame = frames_[done];
    const auto result = compare(frame.expected, frame.output.view(), reference::Sampler::hardware);
    if (!result.ok()) {
      return "frame " + std::to_string(done) + ": " + result.fault;
    }
  }
  return {};
}

}  // namespace zescale::test
