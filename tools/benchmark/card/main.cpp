// The kernel workloads: steps on frames in CUDA memory, queued back to back between two timestamps.
#include <algorithm>
#include <vector>

#include "runtime/device_registry.hpp"
#include "tools/benchmark/card/scaler.hpp"
#include "tools/benchmark/plan/text.hpp"
#include "tools/benchmark/worker/runner.hpp"

namespace zescale::bench {

// The first step has the checked noise, and all the others share another.
Steps::Steps(const Card& card, const Plan& plan, int count)
    : plan(plan), count(count), inputs(card, plan.input, count * plan.input_batch) {
  for (const Output& output : plan.outputs) {
    outputs.emplace_back(card, output.frame, count * output.batch);
  }
  const Frame noise(plan.input);
  for (int i = 0; i < count * plan.input_batch; ++i) {
    if (i <= plan.input_batch) fill_noise(plan.input, noise.planes(), i, false);
    inputs.upload(i, noise);
  }
}

namespace {

// Through the same back end, self-test and stream as the elements.
class OurScaler final : public CardScaler {
 public:
  // With `apart`, each step is a job of its own, and starts after the one before has ended.
  OurScaler(const Card& card, const Steps& steps, bool apart)
      : apart_(apart),
        plan_(steps.plan),
        jobs_(steps.count),
        backend_(DeviceRegistry::system()->open(gpu::Api::cuda, card.index())) {
    check_plan(plan_);
    const int batch = plan_.input_batch;
    for (int step = 0; Job & job : jobs_) {
      for (int i = 0; i < batch; ++i) {
        job.inputs.push_back(steps.inputs.planes<SourceFrame>(step * batch + i));
      }
      for (int o = 0; const CardFrames& frames : steps.outputs) {
        Target& target =
            job.targets.emplace_back(Target{o,
                                            frames.planes<TargetFrame>(step * batch),
                                            batch,
                                            static_cast<std::ptrdiff_t>(frames.spacing()),
                                            {}});
        for (int i = 0; i < batch; ++i) target.items.push_back({i, plan_.outputs[o].placement});
        ++o;
      }
      check_job(plan_, job);
      ++step;
    }
  }

  void open() override {
    const int depth = std::min(static_cast<int>(jobs_.size()), most_queued_steps);
    stream_ = backend_->open(plan_, {.frames_in_flight = depth});
  }
  [[nodiscard]] int depth() const override { return stream_->depth(); }
  void queue(int step) override {
    if (!apart_ && stream_->extend(jobs_[step])) return;
    stream_->submit(jobs_[step]);
    ++submitted_;
  }
  void finish() override {
    for (; submitted_ > 0; --submitted_) stream_->wait();
  }
  [[nodiscard]] std::string notes() const override { return stream_->stats().kernels; }

 private:
  bool apart_;
  int submitted_ = 0;
  Plan plan_;
  std::vector<Job> jobs_;
  std::shared_ptr<Backend> backend_;
  std::unique_ptr<Stream> stream_;
};

class CardRunner : public Runner {
 public:
  explicit CardRunner(const Trial& trial) : card_(trial.device, source_bytes(trial)) {}

  Latencies run(double deadline) final {
    Latencies latencies;
    do {
      add_steps(latencies);
    } while (now() < deadline);
    return latencies;
  }

  [[nodiscard]] bool uses_device_clock() const final { return true; }

 protected:
  virtual void add_steps(Latencies& latencies) = 0;
  [[nodiscard]] const Card& card() const { return card_; }

 private:
  Card card_;
};

// A step's bytes at the rate of a large copy, read and written.
class CopyRunner final : public CardRunner {
 public:
  explicit CopyRunner(const Trial& trial)
      : CardRunner(trial), step_bytes_(static_cast<double>(step_bytes(trial.workload->plan()))) {}

  Start start() override { return {}; }
  [[nodiscard]] std::string notes() const override {
    return printed("%s, copies of %zu MiB", card().name().c_str(), card().block_bytes() >> 20);
  }

 private:
  void add_steps(Latencies& latencies) override {
    constexpr int copies = 8;
    const Card::Timing timing = card().time([this] {
      for (int i = 0; i < copies; ++i) card().copy_block();
    });
    const auto bytes = static_cast<double>(card().block_bytes() * 2 * copies);
    latencies.push_back(timing.seconds * step_bytes_ / bytes);
  }

  double step_bytes_;
};

class ScalerRunner final : public CardRunner {
 public:
  explicit ScalerRunner(const Trial& trial)
      : CardRunner(trial),
        steps_(card(), trial.workload->plan(), step_count(trial)),
        scaler_(trial.contender->recipe == "npp"
                    ? npp_scaler(card(), steps_)
                    : std::make_unique<OurScaler>(card(), steps_, is_apart(trial))) {}

  Start start() override {
    Start result;
    const double begin = now();
    scaler_->open();
    scaler_->queue(1);
    scaler_->finish();
    card().synchronize();
    result.first_frame_seconds = now() - begin;
    // Each slot sends its parameters once, and a job that does so is not extended.
    for (int slot = 0; slot < scaler_->depth(); ++slot) {
      scaler_->queue(1);
      scaler_->finish();
    }
    // The checked step is among others, and queued as the timed ones are.
    for (int tries = 0; tries < 3 && waits_for_host_; ++tries) {
      waits_for_host_ = run_burst().waited_for_host;
    }
    for (std::size_t o = 0; o < steps_.outputs.size(); ++o) {
      for (int i = 0; i < steps_.plan.outputs[o].batch; ++i) {
        result.pictures.push_back(steps_.outputs[o].download(i));
      }
    }
    return result;
  }

  [[nodiscard]] std::string notes() const override {
    return printed("%d jobs at once%s: ", burst(), waits_for_host_ ? ", BOUND BY THE HOST" : "") +
           scaler_->notes();
  }

 private:
  // The elements extend no job that makes a tensor.
  static bool is_apart(const Trial& trial) {
    return trial.contender->recipe == "apart" || trial.workload->is_tensor();
  }

  // A burst uses each step's frames once, and the copies before it leave none in the cache. A first
  // use has an element's usual depth.
  static int step_count(const Trial& trial) {
    const int steps = source_frame_count(trial) / trial.workload->batch;
    return std::min(steps, trial.workload->first_use ? 4 : most_queued_steps);
  }

  [[nodiscard]] int burst() const { return std::min(steps_.count, scaler_->depth()); }

  Card::Timing run_burst() {
    const int count = burst();
    const Card::Timing timing = card().time([&] {
      for (int step = 0; step < count; ++step) scaler_->queue(step);
    });
    scaler_->finish();
    return timing;
  }

  void add_steps(Latencies& latencies) override {
    latencies.insert(latencies.end(), burst(), run_burst().seconds / burst());
  }

  Steps steps_;
  std::unique_ptr<CardScaler> scaler_;
  bool waits_for_host_ = true;
};

std::unique_ptr<Runner> open(const Trial& trial) {
  const std::string_view recipe = trial.contender->recipe;
  require_support(matches("zescale,apart,cold,npp,limit", recipe));
  if (!trial.properties.empty() && trial.contender->role == Role::ours) {
    throw Error(ErrorKind::invalid, "--set needs an element, and this workload has none");
  }
  if (recipe == "cold") g_setenv("CUDA_CACHE_DISABLE", "1", TRUE);
  if (recipe == "limit") return std::make_unique<CopyRunner>(trial);
  return std::make_unique<ScalerRunner>(trial);
}

}  // namespace
}  // namespace zescale::bench

int main(int argc, char** argv) { return zescale::bench::serve(argc, argv, zescale::bench::open); }
