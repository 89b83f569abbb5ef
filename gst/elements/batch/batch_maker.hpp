// What the zebatch element does on its own thread: takes its pads' frames, and makes jobs and
// batches of them.
#pragma once

#include <atomic>
#include <map>

#include "gst/elements/batch/batch_device.hpp"
#include "gst/elements/batch/frame_queues.hpp"
#include "gst/elements/batch/sources.hpp"
#include "gst/elements/batch/timeline.hpp"
#include "gst/elements/tensor/tensor_output.hpp"

namespace zescale::gst {

// Any thread, except for run().
class BatchMaker {
 public:
  BatchMaker(GstElement* element, GstPad* source_pad);

  [[nodiscard]] GstElement* element() const { return element_; }
  [[nodiscard]] Settings properties() const { return properties_.snapshot(); }
  // `batch-timeout`, kept to what clocks can add.
  static std::chrono::nanoseconds timeout_of(const Settings& settings);
  // Null if the properties are wrong, which is then on the bus.
  std::shared_ptr<const BatchConfig> config();
  void properties_changed();
  FrameQueues& queues() { return queues_; }
  BatchDevice& device() { return device_; }
  Sources& sources() { return sources_; }
  Timeline& timeline() { return timeline_; }

  void start() noexcept;
  // Returns after interrupt(), and not before: a seek may follow the end of the stream.
  void run() noexcept;
  void interrupt() noexcept;
  // Once streaming has stopped. Releases everything but the statistics.
  void stop() noexcept;
  // After FrameQueues::start_flush().
  void flush_downstream(GstEvent* flush_start);
  // Before FrameQueues::stop_flush().
  void note_flush_stop(GstEvent* flush_stop);

 private:
  // The open batch's items that no job has taken yet.
  struct Waiting {
    std::vector<std::shared_ptr<InputFrame>> frames;
    Origins origins;
    std::vector<std::shared_ptr<const Plan>> kinds;
    std::vector<Item> items;
    bool continues_frame = false;  // An earlier job has read the first of them.
    std::size_t bytes = 0;         // That have to be uploaded.
    std::map<const GstPad*, int> held;
    std::optional<SteadyClock::time_point> release_at;
  };

  OpenBatch open_batch();
  void take_step(FrameQueues::Step step, std::vector<BatchFrame>& taken);
  // These return false if downstream has stopped the stream.
  bool add_frames(std::vector<BatchFrame>& frames);
  bool add_frame(BatchFrame& frame);
  bool configure(const BatchFrame& frame);
  // Gives the waiting items to the session. With `last`, the open batch leaves, full or not.
  bool submit(bool last);
  bool note(GstFlowReturn flow);

  void add_input(const BatchFrame& frame, bool is_new);
  void open(const BatchFrame& frame, GstClockTime time);
  void send_sticky_events(GstCaps* caps, const BatchFrame& frame);
  void send(GstEvent* event);
  void send_gap(const BatchFrame& frame);
  void end_flush();
  void end_segment();
  void end_stream();
  void drop_batch();

  GstElement* element_;
  GstPad* source_pad_;
  SettingsStore properties_;
  Sources sources_;
  Timeline timeline_;
  FrameQueues queues_;
  BatchDevice device_;
  TensorOutput tensors_;
  std::atomic<std::uint64_t> frames_ = 0;
  std::atomic<guint32> seqnum_ = GST_SEQNUM_INVALID;  // Of the last flush,
  std::atomic<bool> resets_time_ = true;              // and what its end said.

  std::mutex config_mutex_;  // For the next two.
  std::shared_ptr<const BatchConfig> latest_config_;
  std::string last_refusal_;

  // The rest are run()'s.
  std::shared_ptr<const BatchConfig> config_;  // In force; null until caps follow it.
  TensorShape shape_;
  BatchPolicy policy_ = BatchPolicy::every;
  std::chrono::nanoseconds timeout_{};
  bool awaits_pads_ = false;
  bool gives_cuda_ = false;
  bool on_gpu_ = false;
  std::shared_ptr<Batch> batch_;
  SteadyClock::time_point first_arrival_;
  bool has_live_item_ = false;
  Waiting waiting_;
  OutputThread output_;
};

}  // namespace zescale::gst
