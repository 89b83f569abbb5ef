// A contender of the kernel workloads.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "tools/benchmark/card/card.hpp"

namespace zescale::bench {

// Each step has frames of its own: a batch of inputs, and a batch for each output.
struct Steps {
  Steps(const Card& card, const Plan& plan, int count);

  Plan plan;
  int count;
  CardFrames inputs;
  std::deque<CardFrames> outputs;
};

class CardScaler {
 public:
  CardScaler() = default;
  CardScaler(const CardScaler&) = delete;
  CardScaler& operator=(const CardScaler&) = delete;
  virtual ~CardScaler() = default;

  // Builds its kernels, which counts towards the time to the first frame.
  virtual void open() {}
  // The most steps that may be queued at once.
  [[nodiscard]] virtual int depth() const = 0;
  // Gives a step to the card's stream, and does not wait.
  virtual void queue(int step) = 0;
  // After the queued steps have run.
  virtual void finish() {}
  [[nodiscard]] virtual std::string notes() const = 0;
};

inline constexpr int most_queued_steps = 32;

// Throws Error(unavailable) if NPP is not installed, and Error(unsupported) unless the plan takes
// 4-byte pixels to another size by `bilinear` or `lanczos`.
std::unique_ptr<CardScaler> npp_scaler(const Card& card, const Steps& steps);

}  // namespace zescale::bench
