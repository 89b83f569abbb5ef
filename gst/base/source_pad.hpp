// One source pad of video: its caps, its pool, and its part of each job.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "gst/base/output_thread.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/choose_caps.hpp"
#include "gst/memory/frames.hpp"

namespace zescale::gst {

// For the thread that processes frames, except where said. It lives as long as its pad.
class SourcePad {
 public:
  // `is_only_pad` of its element, whose upstream in passthrough hears from downstream itself.
  SourcePad(GstPad* pad, bool is_only_pad);
  SourcePad(const SourcePad&) = delete;
  SourcePad& operator=(const SourcePad&) = delete;
  virtual ~SourcePad() = default;

  // Any thread.
  [[nodiscard]] GstPad* pad() const { return pad_; }
  Owned<GstEvent> filter_upstream_event(Owned<GstEvent> event);
  void set_flushing(bool flushing) { pool_.set_flushing(flushing); }

  // Takes up changed settings. Returns whether it needs new caps or a new pool.
  bool follow(const Settings& settings);
  // Chooses among `offered`, for the settings that it follows. Throws an Error that names the
  // cause, and then has no caps.
  void choose_caps(GstCaps* input, Owned<GstCaps> offered);
  // Null until it has negotiated.
  [[nodiscard]] GstCaps* caps() const { return output_.caps.get(); }
  // Whether the caps leave nothing to do, unless a buffer's crop meta says otherwise.
  [[nodiscard]] bool passthrough() const { return output_.passthrough; }
  // Whether frames go on untouched whatever a crop meta says, as they do on a device and
  // through videoconvertscale.
  [[nodiscard]] bool only_passes() const {
    const VideoFormat& format = output_.rendition.format;
    return !format.mappable ||
           ((format.on_device() || settings_.converter.in_use) && is_only_pad_ && passthrough());
  }
  [[nodiscard]] bool gives_cuda() const { return output_.rendition.format.cuda; }
  [[nodiscard]] bool gives_dma_bufs() const { return output_.rendition.format.dma_buf; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  OutputPool& pool() { return pool_; }

  // Has caps, and wants frames.
  [[nodiscard]] virtual bool is_running() const { return caps() != nullptr; }
  // Whether downstream finds the planes wherever upstream's video meta puts them.
  [[nodiscard]] virtual bool takes_padding() const { return !upstream_may_pad; }
  // For `keep-size`: a frame leaves with these caps; and the element has stopped.
  void remember_size();
  void forget_size() { last_size_.reset(); }
  // Navigation events follow the latest geometry.
  FrameGeometry frame(const VideoFormat& input, const InputGeometry& source);
  // An output with the timestamps and metas of `buffer`, or null if the pool has shut down.
  std::unique_ptr<OutputFrame> acquire(GstBuffer* buffer, const VideoFormat& input,
                                       const FrameGeometry& geometry, const OutputMemory& memory);

  // For the thread that delivers. Pushes what it has made of `input`; null stands for nothing.
  // Returns `flow_again` if downstream has changed and refuses it, and the input is still there.
  GstFlowReturn deliver(Owned<GstBuffer> buffer, const Input& input);
  // Whether the next frame that is passed through may have to be made again.
  [[nodiscard]] bool may_refuse() const { return relinked_ || untried_caps_; }
  [[nodiscard]] bool has_delivered(std::uint64_t number) const { return delivered_ >= number; }

  virtual void reset();

  bool upstream_may_pad = false;  // We told it so, whatever downstream understands.

 protected:
  virtual GstFlowReturn push(Owned<GstBuffer> buffer);

 private:
  [[nodiscard]] bool downstream_changed() const;
  [[nodiscard]] const KeptSize* kept() const;

  GstPad* pad_;
  bool is_only_pad_;
  Settings settings_;   // Those in force.
  bool stale_ = false;  // They need new caps or a new pool.
  Owned<GstCaps> input_caps_;
  Owned<GstCaps> offered_;
  DeviceOutputs allowed_;
  Negotiated output_;
  std::optional<KeptSize> last_size_;
  OutputPool pool_;
  BytePool staging_;
  std::atomic<bool> relinked_ = false;  // Since it negotiated.
  // It has changed its caps to pass frames through, and downstream has yet to take one.
  std::atomic<bool> untried_caps_ = false;
  std::atomic<std::uint64_t> delivered_ = 0;

  std::mutex mapping_mutex_;
  std::optional<Mapping> mapping_;
};

}  // namespace zescale::gst
