// One sink pad of zebatch. Its own streaming thread checks each frame and works out its items, so
// that a pad's trouble is no other's.
#pragma once

#include <array>
#include <atomic>

#include "gst/base/sink_pad.hpp"
#include "gst/elements/batch/batch_maker.hpp"

namespace zescale::gst {

// For the pad's streaming thread, except where said. It lives as long as its pad.
class BatchPad {
 public:
  static GType pad_type();
  static BatchPad& of(GstPad* pad);
  // On each sink pad of `element`.
  static void for_each(GstElement* element, void (BatchPad::*method)());

  explicit BatchPad(GstPad* pad) : pad_(pad), properties_(G_OBJECT(pad)) {}

  // Any thread. The first comes before the pad is added to its element.
  void join(BatchMaker& maker);
  void leave();
  void ask_if_live();
  [[nodiscard]] std::uint64_t dropped() const { return queue_->dropped; }
  // As Sources::NoteLatency.
  GstClockTime note_latency(const Latency& latency);
  // One of its frames went with a lost device.
  void report_loss();
  // For a queued frame, whose `config` has changed.
  void make_items_again(BatchFrame& frame);

  bool handle_event(Owned<GstEvent> event);
  // Null for a query that is not its business.
  std::optional<bool> handle_query(GstQuery* query);
  // Once streaming has stopped.
  void reset();

 private:
  GstFlowReturn chain(Owned<GstBuffer> buffer);
  std::shared_ptr<InputFrame> read(GstBuffer* buffer, const VideoFormat& format, Size size,
                                   int threads);
  BatchFrame next_frame(GstClockTime timestamp, GstClockTime duration);
  bool handle_gap(GstEvent* gap);
  [[nodiscard]] Settings settings_for(const BatchFrame& frame) const;
  // Returns a warning, if there is one.
  std::string make_items(BatchFrame& frame, const Settings& settings, const VideoFormat& format,
                         const InputGeometry& source) const;
  // Call it inside a catch block. Throws on, unless the fault is the frame's.
  std::string drop(BatchFrame& frame);
  void warn(const std::string& message) const;
  int hold_limit(GstBuffer* buffer);
  GstFlowReturn enqueue(BatchFrame frame);

  void set_caps(GstCaps* caps);
  void describe_stream();
  void await_frames();
  bool propose_allocation(GstQuery* query);

  GstPad* pad_;
  SettingsStore properties_;
  BatchMaker* maker_ = nullptr;  // Alive whenever the pad has a parent, or a frame is queued.
  std::shared_ptr<PadQueue> queue_ = std::make_shared<PadQueue>();
  int source_id_ = 0;

  SinkPad sink_;
  std::string stream_id_;
  std::shared_ptr<const PadStream> stream_;  // Null without caps that can be read,
  std::string refusal_;                      // and then why.
  bool knows_liveness_ = false;
  std::atomic<bool> live_ = false;
  std::atomic<GstClockTime> latency_ = 0;  // Its source's, if that is live.
  std::uint64_t count_ = 0;
  GstClockTime next_time_ = 0;  // For a frame that has none.
  std::string last_warning_;
  std::atomic<std::uint64_t> lost_frames_ = 0;
  // Kept, so that the device keeps their streams. Mixed video goes back and forth between two.
  std::array<std::shared_ptr<const Plan>, 2> kinds_;
  BytePool staging_;
  Owned<GstAllocator> staging_allocator_;
  const GstBufferPool* last_pool_ = nullptr;  // Only compared.
  int hold_limit_ = 0;                        // For its buffers.
  std::weak_ptr<InputFrame> last_scarce_;     // The last frame that upstream may need back.
};

}  // namespace zescale::gst
