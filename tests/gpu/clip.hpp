// A few frames of noise, to be sent through a stream and held against the reference.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/backend.hpp"
#include "tests/reference/picture.hpp"
#include "tests/reference/render.hpp"

namespace zescale::test {

// From 48x32 to 20x14.
Plan small_plan(std::string_view format, Method method);

class Clip {
 public:
  // Frames take the layouts in turn, for their input and their output.
  Clip(const Plan& plan, std::size_t frames, const std::vector<reference::Layout>& layouts);

  // Keeps the stream as full as it can be. Returns what is wrong with the first wrong frame, or
  // nothing. What the stream throws is passed on.
  [[nodiscard]] std::string play(Stream& stream);

 private:
  struct Frame {
    reference::Picture input;
    reference::Picture output;
    reference::Expected expected;
    Job job;
  };

  std::vector<Frame> frames_;
};

}  // namespace zescale::test
