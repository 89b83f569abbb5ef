// The source pad of an element that makes tensors: its caps, its buffers, and the jobs that fill
// them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gst/base/output_thread.hpp"
#include "gst/elements/tensor/batch.hpp"
#include "gst/memory/frames.hpp"

namespace zescale::gst {

// For the thread that makes jobs, except where said.
class TensorOutput {
 public:
  // All are called by the thread that delivers.
  struct Hooks {
    std::function<GstFlowReturn(GstBuffer*)> push;
    std::function<void(int frames)> count_frames;
    // Once for a frame of that pad whose items, or some of them, went with a lost device.
    std::function<void(GstPad*)> report_loss;
  };

  TensorOutput(GstElement* element, GstPad* pad, Hooks hooks)
      : element_(element), pad_(pad), hooks_(std::move(hooks)) {}

  [[nodiscard]] GstPad* pad() const { return pad_; }
  // Any thread.
  static void answer_caps_query(GstQuery* query, const Settings& settings);
  // Fixed caps, which downstream may yet refuse. They are of CUDA memory if it names that, and has
  // no other choice or the frames are `on_card`.
  [[nodiscard]] Owned<GstCaps> choose_caps(const TensorShape& shape, bool on_card, int rate_over,
                                           int rate_under) const;
  [[nodiscard]] bool has_caps(GstCaps* caps) const;
  // Any thread. Throws a NegotiationError that names the field.
  void require_wanted(GstCaps* caps) const;
  // Posts its warning, unless that was the last one.
  void check(const Normalisation& normalisation);

  // `memory` is an allocator or a CUDA context.
  template <typename Memory>
  std::shared_ptr<Batch> new_batch(const TensorShape& shape, const Memory& memory) {
    return std::make_shared<Batch>(pool_.acquire(memory, shape.item_bytes() * shape.batch), shape);
  }
  void reset();

 private:
  friend class TensorWork;

  GstElement* element_;
  GstPad* pad_;
  Hooks hooks_;
  BytePool pool_;
  std::string last_warning_;
};

// One job: some items of one batch, or all the items of several.
class TensorWork final : public Delivery {
 public:
  // With `last`, no later job writes to its batches.
  TensorWork(const TensorOutput& output, bool last);

  // `is_new` unless an earlier job has read the frame.
  void add_input(std::shared_ptr<InputFrame> frame, std::shared_ptr<FrameOrigin> origin,
                 bool is_new = true);
  // `items` are the latest that were added to `batch`.
  void add_target(const std::shared_ptr<Batch>& batch, std::vector<Item> items);
  [[nodiscard]] std::size_t batches() const { return parts_.size(); }

  void bind_targets() override;
  SourceFrame map_input(std::size_t index) override { return inputs_[index].frame->map(); }
  TargetFrame map_target(std::size_t index) override;
  bool drop_lost_inputs() override;
  GstFlowReturn deliver() override;

 private:
  struct Source {
    std::shared_ptr<InputFrame> frame;
    std::shared_ptr<FrameOrigin> origin;
    bool is_new = true;
  };
  // The run of a batch's items that one target holds.
  struct Part {
    std::shared_ptr<Batch> batch;
    int first_item = 0;
    int given = 0;
    std::vector<int> items;  // Those of them that the target still has, as numbered in the batch.
  };

  void note_written(const Part& part, const Target& target) const;
  void report(const Origins& lost) const;
  GstFlowReturn push(Batch& batch) const;

  const TensorOutput& output_;
  bool last_;
  std::vector<Source> inputs_;  // As in the job.
  Origins lost_;
  std::vector<Part> parts_;
};

}  // namespace zescale::gst
