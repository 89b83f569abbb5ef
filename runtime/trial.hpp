#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace zescale {

// One job of seeded noise for a plan, with its memory. Every trial of a plan has the same input.
class Trial {
 public:
  explicit Trial(Plan plan);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() = default;

  [[nodiscard]] const Job& job() const { return job_; }
  // On one thread, through a stream of its own.
  StreamStats run(Backend& backend, KernelLevel kernels = KernelLevel::best);
  // The first sample that is further from `expected`'s than two correct back ends can be, in words.
  // Empty if there is none.
  [[nodiscard]] std::string difference(const Trial& expected) const;

 private:
  TargetFrame make_frame(const FrameSpec& spec, int pictures);

  Plan plan_;
  Job job_;
  std::deque<std::vector<std::uint8_t>> memory_;
};

}  // namespace zescale
