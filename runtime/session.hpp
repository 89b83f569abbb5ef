// One user's plans, jobs in flight and device, and the retry after a device fails.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/device_selector.hpp"

namespace zescale {

// A job, and whatever keeps its memory alive.
class Work {
 public:
  Work() = default;
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  virtual ~Work() = default;

  // Called before each run of the job, for one work at a time. Points the job's targets at their
  // memory, which must be replaced first if it is HostBlock::lost().
  virtual void bind_targets() = 0;
  // Called for an unmapped frame that the job's device cannot use where it lies. They give it
  // mapped.
  virtual SourceFrame map_input(std::size_t index) { return job.inputs[index]; }
  virtual TargetFrame map_target(std::size_t index) { return job.targets[index].frame; }
  // Called while no device has the job. Takes out the inputs that lie in a lost device's memory,
  // and their items. False if the work cannot do without them.
  virtual bool drop_lost_inputs() { return false; }

  Job job;
  bool input_lost = false;  // It did not run, since it needs an input that was lost.
};

struct SessionStats {
  StreamStats streams{"none", "none", {}};  // The sum, under the names of the latest.
  std::uint64_t peak_in_flight = 0;
};

// One thread may submit() while another calls wait() or discard(). The calls that say so need an
// idle session, with no job in flight. The const ones are for any thread.
class Session {
 public:
  // In a row. More than a GStreamer `queue` holds by default.
  static constexpr int most_lost_inputs = 256;

  explicit Session(WarningSink warn = {},
                   std::shared_ptr<DeviceRegistry> registry = DeviceRegistry::system());
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { close(); }

  // Idle. Opens a device that is named. `auto` decides anew at the next job, and then stays.
  // Until close(), only the request's context may change.
  void set_input(const DeviceRequest& request, const FrameSpec& input, InputLocation expected);
  // Idle. Decides now, for a caller that knows the first job, so that prepare() opens no device in
  // vain.
  void decide(const Plan& plan, InputLocation location);
  // Whose memory frames should lie in. With `auto`, this may open a device.
  std::shared_ptr<Backend> backend();
  // Idle. The device whose DMA-BUFs outputs should lie in, or null if none can be had. It then runs
  // the jobs until the next set_input(), and its loss is thrown.
  std::shared_ptr<Backend> exporter();

  [[nodiscard]] bool is_prepared(const Plan& plan, const StreamOptions& options) const;
  // Idle. Makes `plan` the one that jobs follow.
  void prepare(const Plan& plan, const StreamOptions& options);
  // Idle. Lets go of the streams.
  void close_streams();
  // Drops all jobs and the device, and keeps only the statistics.
  void close();

  // How many jobs are worth having in flight. The first job, or a failure, may change it.
  [[nodiscard]] int depth() const { return depth_; }
  // Does not wait for earlier jobs. A failure of the job is thrown by its wait().
  void submit(std::unique_ptr<Work> work);
  // The oldest job, once it is done. With `auto`, a GPU that fails leaves its jobs to the CPU. Any
  // other failure is thrown, and ends that job alone; so is the loss of the request's context.
  std::unique_ptr<Work> wait();
  // The oldest job, as soon as no device uses its memory, whatever became of it.
  std::unique_ptr<Work> discard() noexcept;

  // Idle, and it stays so. Starts a job whose planes all lie on a device and wait for a stream, and
  // has those streams wait for it in turn. So its frames may go on at once, and only `streams`,
  // which own the streams, are kept. It waits while depth() such jobs are unfinished. False if the
  // device cannot, or depth() is 1: the job is then for submit().
  bool enqueue(const Job& job, std::vector<std::shared_ptr<void>> streams);
  // Idle. Waits for those jobs. They cannot be run again, so the failure of one is thrown: here, or
  // by the next enqueue() or submit().
  void finish_enqueued();

  [[nodiscard]] SessionStats stats() const;
  void reset_stats();

 private:
  struct Entry {
    enum class State { waiting, running, ended };

    std::unique_ptr<Work> work;
    State state = State::waiting;
    std::exception_ptr failure{};
  };
  struct Enqueued {
    Job job;
    std::vector<std::shared_ptr<void>> streams;
  };
  struct Open {
    Plan plan;
    std::shared_ptr<Backend> backend;
    std::list<Enqueued> enqueued;  // The oldest first. Under `device_mutex_`.
    std::unique_ptr<Stream> stream;
  };

  void open_stream();
  void retire(Open& open) noexcept;
  void admit(const Job& job);
  void await_enqueued(int left);
  void start(Entry& entry) noexcept;
  void await(const Entry& entry) const;
  bool finish(Entry& entry);
  bool recover(const std::optional<Error>& cause);
  Entry& oldest();
  std::unique_ptr<Work> take_oldest() noexcept;

  const WarningSink warn_;
  const std::shared_ptr<DeviceRegistry> registry_;
  std::atomic<int> depth_ = 1;

  std::mutex device_mutex_;  // For these, and held while a job is started.
  std::optional<DeviceSelector> selector_;
  bool decided_ = false;
  int lost_inputs_ = 0;
  Job ordered_;  // Of enqueue(), which reuses its memory.

  mutable std::mutex mutex_;  // For changes to the rest. Never held for long.
  StreamOptions options_;
  Open current_;
  Open other_scan_;        // Mixed video goes back and forth between two plans.
  std::list<Entry> jobs_;  // The oldest first.
  SessionStats retired_;
};

}  // namespace zescale
