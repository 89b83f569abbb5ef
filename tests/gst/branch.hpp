// One source pad of a zeladder in a Rig, and a sink that keeps what it gives.
#pragma once

#include <deque>
#include <mutex>

#include "tests/gst/rig.hpp"

namespace zescale::test {

class Branch {
 public:
  // `properties` are the pad's. `downstream` is what the sink accepts.
  explicit Branch(const Rig& rig, const std::string& properties = {},
                  const std::string& downstream = "video/x-raw");
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  ~Branch();  // Releases the pad.

  [[nodiscard]] GstPad* pad() const { return pad_.get(); }
  [[nodiscard]] GstPad* sink() const { return sink_.get(); }
  void link() const { EXPECT(gst_pad_link(pad(), sink()) == GST_PAD_LINK_OK); }
  void unlink() const { EXPECT(gst_pad_unlink(pad(), sink())); }
  void accept(const std::string& downstream);

  // These drain the ladder first.
  Frame pull(Where where = Where::current());
  // The events and the buffers' offsets since the last call: "caps segment 0 1 ".
  std::string seen();

  std::atomic<GstFlowReturn> flow = GST_FLOW_OK;  // What the sink returns.

 private:
  const Rig& rig_;
  Owned<GstPad> pad_;
  Owned<GstPad> sink_;
  std::mutex mutex_;
  Owned<GstCaps> accepted_;
  std::deque<Frame> frames_;
  std::string seen_;
};

}  // namespace zescale::test
