#include "runtime/after_loss.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace zescale {
namespace {

bool reads_pinned_memory(const Job& job) {
  return std::any_of(job.inputs.begin(), job.inputs.end(), [](const SourceFrame& frame) {
    return std::any_of(frame.begin(), frame.end(),
                       [](const SourcePlane& plane) { return plane.block != nullptr; });
  });
}

class AfterLossStream final : public Stream {
 public:
  AfterLossStream(std::unique_ptr<Stream> stream, std::string loss)
      : stream_(std::move(stream)), loss_(std::move(loss)), slots_(stream_->depth()) {}

  [[nodiscard]] int depth() const override { return stream_->depth(); }

  void submit(const Job& job) override {
    Slot& slot = slots_[submitted_++ % slots_.size()];
    slot.left_out = reads_pinned_memory(job);
    if (!slot.left_out) {
      stream_->submit(job);
    } else if (++lost_ > most_lost_inputs) {
      throw Error(ErrorKind::device_lost,
                  loss_ + ", and upstream keeps sending frames in the lost device's pinned memory");
    }
  }

  void wait() override {
    if (slots_[waited_++ % slots_.size()].left_out) {
      throw InputLost("A frame was dropped: it lay in the pinned memory of a lost device");
    }
    stream_->wait();
  }

  [[nodiscard]] StreamStats stats() const override { return stream_->stats(); }

 private:
  struct Slot {
    bool left_out = false;
  };

  std::unique_ptr<Stream> stream_;
  std::string loss_;
  std::vector<Slot> slots_;  // One for each job in flight.
  int lost_ = 0;
  std::size_t submitted_ = 0;  // The submitting thread's,
  std::size_t waited_ = 0;     // and the waiting thread's.
};

}  // namespace

std::unique_ptr<Stream> after_loss(std::unique_ptr<Stream> stream, const std::string& loss) {
  return std::make_unique<AfterLossStream>(std::move(stream), loss);
}

}  // namespace zescale
