// Delivers a session's jobs downstream as they finish, and hides from upstream and downstream that
// several are in flight.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "gst/handles.hpp"
#include "runtime/session.hpp"

namespace zescale::gst {

// The frame has to be processed again, once no other is in flight.
inline constexpr GstFlowReturn flow_again = GST_FLOW_CUSTOM_SUCCESS_2;

// An unlinked pad may be linked again, so frames go on being offered to it.
inline bool stops_stream(GstFlowReturn flow) { return flow < GST_FLOW_NOT_LINKED; }

// Each sink pad's upstream then asks for a new pool.
void reconfigure_upstream(GstElement* element);

inline constexpr const char* lost_input_warning =
    "A frame was dropped: it lay in the pinned memory of a lost device";
// Posts that, and has upstream take a new pool.
void report_lost_input(GstElement* element);

struct Input {
  Owned<GstBuffer> buffer;
  std::uint64_t number = 0;  // Counts the element's buffers, from 1.
};

// Work whose result goes downstream. With no target, it only passes buffers on.
class Delivery : public Work {
 public:
  // Gives the job to Session::enqueue() if its frames allow that. Whether it was taken.
  virtual bool enqueue(Session& /*session*/) { return false; }
  // The job is done, or enqueued. It may return `flow_again` as long as it has its `input`.
  virtual GstFlowReturn deliver() = 0;

  Input input;
  bool synchronous = false;  // Upstream must get this very frame's flow.
};

// For the streaming thread, except where said. Any other state that `process` uses may be touched
// only inside it, or after drain().
class OutputThread {
 public:
  // Makes the jobs of one input and gives them to run(). If downstream refuses frames that are in
  // flight, the output thread calls it for each of their inputs, so it must not drain: it returns
  // `flow_again` if it needs is_idle().
  using Process = std::function<GstFlowReturn(Input&)>;

  OutputThread(GstElement* element, Session& session, Process process)
      : element_(element), session_(session), process_(std::move(process)) {}
  OutputThread(const OutputThread&) = delete;
  OutputThread& operator=(const OutputThread&) = delete;
  ~OutputThread() { stop(); }

  // Returns the flow for upstream, which may be an earlier frame's.
  GstFlowReturn process(Input input);
  // After `flow_again`, `input` is the work's again.
  GstFlowReturn run(std::unique_ptr<Delivery> work, Input& input);
  [[nodiscard]] bool is_idle() const;
  // Returns when all work is delivered or dropped.
  void drain();
  // Drains, and returns a flow that stops the stream and that upstream has not had.
  GstFlowReturn earlier_flow();
  // Drains. Whether downstream has stopped the stream.
  [[nodiscard]] bool is_stopped();

  // Call it first for each event from upstream, on whatever thread it came.
  void before_event(GstEvent* event);
  // Any thread. While flushing, work is dropped.
  void start_flush();
  [[nodiscard]] bool is_flushing() const;
  // Ends the thread, and forgets all flows.
  void stop();

 private:
  GstFlowReturn process_in_order(Input& input);
  GstFlowReturn process_again(Input& input);
  GstFlowReturn deliver_oldest(Input& input, bool queued);
  bool has_thread();
  void serve();
  void redo(Input first);
  void note(GstFlowReturn flow);

  GstElement* element_;
  Session& session_;
  Process process_;
  std::thread thread_;

  std::mutex process_mutex_;  // Held around `process_`.
  bool redoing_ = false;      // By the output thread.

  mutable std::mutex mutex_;  // For the rest.
  std::condition_variable work_came_;
  std::condition_variable work_left_;
  int queued_ = 0;  // The session's jobs that are left to the thread.
  bool delivering_ = false;
  bool flushing_ = false;
  bool stopping_ = false;
  GstFlowReturn flow_ = GST_FLOW_OK;  // Of the last delivery,
  bool reported_ = true;              // and whether upstream has had it.
};

}  // namespace zescale::gst
