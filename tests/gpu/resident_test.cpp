// Frames in CUDA memory, and what they ask of the driver. For its stand-in.
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "cpu/backend.hpp"
#include "gpu/backend.hpp"
#include "tests/devices/probe.hpp"
#include "tests/gpu/clip.hpp"
#include "tests/reference/compare.hpp"
#include "tests/reference/patterns.hpp"
#include "tests/resident/mirror.hpp"
#include "tests/support/check.hpp"

namespace zescale::test {
namespace {

namespace cuda = gpu::cuda;
using reference::Picture;
using test_device::Counts;
using test_device::FaultKind;
using test_device::probe;

Picture noise(const FrameSpec& spec, std::uint64_t seed) {
  Picture picture(spec, {.row_padding = 10});
  fill(picture, reference::Pattern::noise, reference::Alpha::opaque, seed);
  return picture;
}

Target target_of(const Plan& plan, Picture& picture) {
  Target target = picture.target();
  target.items = {reference::plain_item(plan)};
  return target;
}

// An application's context, and its streams.
struct Application {
  gpu::SharedContext context = resident::make_context();
  cuda::Handle<cuda::CUstream> producer = resident::make_stream(context);
  cuda::Handle<cuda::CUstream> consumer = resident::make_stream(context);
  Plan plan = small_plan("NV12", Method::bilinear);

  [[nodiscard]] std::unique_ptr<Stream> open() const {
    return gpu::adopt_backend(context)->open(plan, {.frames_in_flight = 2});
  }
};

// One input and one target, on the host and on the device.
struct Frame {
  Frame(const Application& application, std::uint64_t seed)
      : plan(application.plan),
        input(noise(plan.input, seed)),
        output(plan.outputs[0].frame),
        device_input(application.context, plan.input, input.source(), false),
        device_output(application.context, plan.outputs[0].frame, target_of(plan, output), false) {}

  // The producer's stream writes the input, and the consumer's fills the target with guard bytes.
  const Job& start(StreamFence producer, StreamFence consumer) {
    device_input.upload(producer);
    device_output.upload(consumer);
    job = {{device_input.source(producer, producer)}, {device_output.target(consumer, consumer)}};
    return job;
  }

  [[nodiscard]] bool is_right() const {
    const auto expected = reference::render(plan, input.source());
    return compare(expected, output.view(), reference::Sampler::none).ok();
  }

  const Plan& plan;
  Picture input;
  Picture output;
  resident::Mirror device_input;
  resident::Mirror device_output;
  Job job;
};

Counts calls_since(Counts before) {
  Counts calls = probe().calls();
  for (auto& [function, count] : calls) count -= before[function];
  std::erase_if(calls, [](const auto& entry) { return entry.second == 0; });
  return calls;
}

std::string text_of(const Counts& counts) {
  std::string text;
  for (const auto& [name, count] : counts)
    text.append(name).append(" ").append(std::to_string(count)).append("; ");
  return text;
}

// Every frame is at a new address. Of two jobs, one is timed.
void test_steady_state(bool one_stream) {
  const Application application;
  StreamFence producer = application.producer.get();
  StreamFence consumer = one_stream ? producer : application.consumer.get();
  const auto stream = application.open();
  const std::uint64_t recordings = stream->stats().recordings;
  Counts expected{{"cuCtxPopCurrent", 5}, {"cuCtxPushCurrent", 5}, {"cuEventElapsedTime", 1},
                  {"cuEventQuery", 2},    {"cuEventRecord", 4},    {"cuLaunchKernel", 2}};
  if (!one_stream) {
    expected["cuEventRecord"] += 2;
    expected["cuStreamWaitEvent"] = 4;
  }
  std::deque<Frame> frames;
  for (int round = 0; round < 4; ++round) {
    const std::array pair{&frames.emplace_back(application, 2 * round),
                          &frames.emplace_back(application, 2 * round + 1)};
    for (Frame* frame : pair) frame->start(producer, consumer);
    Counts before = probe().calls();
    for (const Frame* frame : pair) stream->submit(frame->job);
    Counts calls = calls_since(before);
    g_assert_false(calls.contains("cuMemAlloc"));
    for (Frame* frame : pair) {
      frame->device_output.download(consumer);
      g_assert_true(frame->is_right());
    }
    before = probe().calls();
    stream->wait();
    stream->wait();
    for (const auto& [function, count] : calls_since(before)) calls[function] += count;
    // The first round sends the parameters.
    if (round > 0 && calls != expected) fail("the calls were " + text_of(calls));
  }
  const StreamStats stats = stream->stats();
  g_assert_true(stats.kernels.starts_with("bilinear_bytes:"));
  g_assert_cmpuint(stats.recordings, ==, recordings);
  g_assert_cmpuint(stats.resident_frames, ==, frames.size());
  g_assert_cmpuint(stats.staged_frames, ==, 0);
  g_assert_cmpuint(stats.device_time_ns, >, 0);
}

void test_extended_job() {
  const Application application;
  StreamFence own = application.producer.get();
  const auto stream = application.open();
  std::deque<Frame> frames;
  const auto next = [&](StreamFence consumer) -> const Job& {
    return frames.emplace_back(application, frames.size()).start(own, consumer);
  };
  g_assert_false(stream->extend(next(own)));  // There is no job to extend.
  stream->submit(frames.back().job);
  g_assert_false(stream->extend(next(own)));  // That one sent parameters, on a stream of its own.
  stream->submit(frames.back().job);
  stream->wait();
  stream->wait();
  stream->submit(next(own));

  const Job& job = next(own);
  const Counts before = probe().calls();
  g_assert_true(stream->extend(job));
  const bool is_old = g_getenv("ZESCALE_TEST_DEVICE") != nullptr;
  const Counts expected{{"cuCtxPopCurrent", 1},
                        {"cuCtxPushCurrent", 1},
                        {is_old ? "cuLaunchKernel" : "cuLaunchKernelEx", 1}};
  if (const Counts calls = calls_since(before); calls != expected) fail(text_of(calls));

  g_assert_false(stream->extend(next(application.consumer.get())));
  stream->submit(frames.back().job);
  stream->wait();
  stream->wait();
  for (Frame& frame : frames) {
    frame.device_output.download(own);
    g_assert_true(frame.is_right());
  }
  g_assert_cmpuint(stream->stats().resident_frames, ==, frames.size());
}

// A decoder takes its surface back as soon as the job is submitted.
void test_input_is_reused_at_once(bool resident_target) {
  const Application application;
  Frame frame(application, 1);
  const auto stream = application.open();
  Job job = frame.start(application.producer.get(), application.consumer.get());
  if (!resident_target) {
    frame.device_output.download(application.consumer.get());
    job.targets = {target_of(application.plan, frame.output)};
  }
  stream->submit(job);
  fill(frame.input, reference::Pattern::flat);
  frame.device_input.upload(application.producer.get());
  frame.device_input.download(application.producer.get());
  stream->wait();
  if (resident_target) frame.device_output.download(application.consumer.get());
  frame.input = noise(application.plan.input, 1);
  g_assert_true(frame.is_right());
}

// With no fences, as in GStreamer 1.22, the frame is finished when wait() returns.
void test_no_fences() {
  const Application application;
  Frame frame(application, 1);
  frame.device_input.upload(nullptr);
  frame.device_output.upload(nullptr);
  frame.device_input.download(nullptr);
  const auto stream = application.open();
  const Job job{{frame.device_input.source(nullptr, nullptr)},
                {frame.device_output.target(nullptr, nullptr)}};
  stream->submit(job);
  stream->wait();
  frame.device_output.download(application.consumer.get());
  g_assert_true(frame.is_right());
}

// Two resident frames and a host frame, into one tensor with no padding.
void test_tensor() {
  Application application;
  Plan& plan = application.plan;
  plan.outputs[0].frame.format = tensor_format(SampleType::f16, true, false);
  plan.input_batch = plan.outputs[0].batch = 3;
  const Size size = plan.outputs[0].frame.size;
  const std::ptrdiff_t row = std::ptrdiff_t{2} * size.width;
  const std::ptrdiff_t plane = row * size.height;
  const std::array inputs{noise(plan.input, 0), noise(plan.input, 1), noise(plan.input, 2)};
  std::vector<std::uint8_t> expected(9 * plane);
  Job job{{}, {{0, {}, 3, 3 * plane, {}}}};
  for (int i = 0; i < 3; ++i) {
    job.inputs.push_back(inputs[i].source());
    job.targets[0].frame[i] = {&expected[i * plane], row};
    job.targets[0].items.push_back({i, plan.outputs[0].placement});
  }
  const auto stream = application.open();
  stream->submit(job);
  stream->wait();

  StreamFence fence = application.producer.get();
  cuda::CUcontext context = resident::handle_of(application.context);
  const auto tensor = ZESCALE_CUDA_CREATE(cuda::Allocation, context, cuMemAlloc, expected.size());
  const auto address = reinterpret_cast<std::uint64_t>(tensor.get());
  for (int p = 0; p < 3; ++p) {
    job.targets[0].frame[p] = {nullptr, row, DeviceMemory{context, address + p * plane, {}, fence}};
  }
  std::deque<resident::Mirror> mirrors;
  for (const int i : {0, 2}) {
    mirrors.emplace_back(application.context, plan.input, inputs[i].source(), i == 0).upload(fence);
    job.inputs[i] = mirrors.back().source(fence, nullptr);
  }
  stream->submit(job);
  std::vector<std::uint8_t> got(expected.size());
  const cuda::CurrentContext current(context);
  ZESCALE_CUDA_CALL(cuMemcpyDtoHAsync, got.data(), address, got.size(), application.producer.get());
  stream->wait();
  g_assert_true(got == expected);
  g_assert_cmpuint(stream->stats().resident_frames, ==, 2);
}

// `change` makes the first plane of the input, and then of the target, unfit for the device.
void test_refusal(const char* cause, void (*change)(DeviceMemory&, std::ptrdiff_t& stride)) {
  Application application;
  application.plan = small_plan("P010_10LE", Method::bilinear);
  Frame frame(application, 1);
  StreamFence fence = application.producer.get();
  const auto stream = application.open();
  const auto unfit = [&](auto& plane) {
    DeviceMemory memory = *plane.memory.device();
    change(memory, plane.stride);
    plane.memory = memory;
  };
  Job job = frame.start(fence, fence);
  frame.device_output.download(fence);
  unfit(job.inputs[0][0]);
  expect_error(ErrorKind::unsupported, cause, [&] { stream->submit(job); });
  for (int p = 0; p < 2; ++p) {
    job.inputs[0][p].data = frame.input.source()[p].data;
    job.inputs[0][p].stride = frame.input.source()[p].stride;
  }
  job.inputs[0][0].memory = {};
  unfit(job.targets[0].frame[0]);
  expect_error(ErrorKind::unsupported, cause, [&] { stream->submit(job); });

  job.targets = {target_of(application.plan, frame.output)};
  stream->submit(job);
  stream->wait();
  g_assert_true(frame.is_right());
  g_assert_cmpuint(stream->stats().resident_frames, ==, 0);
}

// The primary context's back end and the CPU use the mapping, or refuse the frame.
void test_mapped(Backend& backend) {
  const Application application;
  Frame frame(application, 1);
  const auto stream = backend.open(application.plan, {});
  Job job{{frame.device_input.source(nullptr, nullptr)},
          {frame.device_output.target(nullptr, nullptr)}};
  for (int p = 0; p < 2; ++p) {
    expect_error(ErrorKind::unsupported, "not mapped", [&] { stream->submit(job); });
    job.inputs[0][p].data = frame.input.source()[p].data;
  }
  for (int p = 0; p < 2; ++p) {
    expect_error(ErrorKind::unsupported, "not mapped", [&] { stream->submit(job); });
    job.targets[0].frame[p].data = frame.output.frame()[p].data;
  }
  stream->submit(job);
  stream->wait();
  g_assert_true(frame.is_right());
  g_assert_cmpuint(stream->stats().resident_frames, ==, 0);
}

void test_adoption() {
  const std::uint64_t retains = probe().calls()["cuDevicePrimaryCtxRetain"];
  gpu::SharedContext context = resident::make_context();
  const std::weak_ptr<void> owner = context.owner;
  auto backend = gpu::adopt_backend(context);
  g_assert_true(backend == gpu::adopt_backend(context));
  g_assert_true(backend != gpu::adopt_backend(resident::make_context()));
  auto block = backend->allocate(64);
  context = {};
  backend.reset();
  g_assert_false(owner.expired());
  block.reset();
  g_assert_true(probe().live_objects().empty());
  g_assert_cmpuint(probe().calls()["cuDevicePrimaryCtxRetain"], ==, retains);
  expect_error(ErrorKind::invalid, "null", [&] { gpu::adopt_backend(context); });
}

// Only the back end's own calls are struck. With a fence, nobody need wait for the job, so a job
// that could not start must say so at once.
void test_faults(FaultKind kind) {
  g_setenv("ZESCALE_GPU_TIMEOUT_MS", "20", TRUE);
  std::uint64_t number = 0;
  for (bool struck = true; struck;) {
    {
      const Application application;
      Frame frame(application, number);
      const Job& job = frame.start(application.producer.get(), application.consumer.get());
      probe().inject({kind, ++number, ""});
      bool submitted = false;
      bool failed = false;
      try {
        const auto stream = application.open();
        stream->submit(job);
        submitted = true;
        stream->wait();
      } catch (const Error& error) {
        failed = true;
        g_assert_true(error.kind() == (kind == FaultKind::memory ? ErrorKind::out_of_memory
                                                                 : ErrorKind::device_lost));
      }
      const std::string function = probe().struck();
      struck = !function.empty();
      probe().inject({});
      if (submitted && kind != FaultKind::lost) {
        frame.device_output.download(application.consumer.get());
        if (!frame.is_right()) fail("wrong pixels after a fault in " + function);
      }
      if (kind == FaultKind::lost && failed != struck) fail("a loss went unnoticed: " + function);
      if (kind != FaultKind::lost) {  // The uploads must end before their memory goes.
        frame.device_input.download(application.producer.get());
        frame.device_output.download(application.consumer.get());
      }
      gpu::adopt_backend(application.context);  // It releases what hung.
    }
    if (const Counts live = probe().live_objects(); !live.empty()) fail("leaked " + text_of(live));
  }
  g_assert_cmpuint(number, >, 30);
  g_unsetenv("ZESCALE_GPU_TIMEOUT_MS");
}

// The job's first wait is for its producer, and its second is its consumer's.
void test_removed_wait(std::uint64_t number) {
  if (g_test_subprocess()) {
    const Application application;
    Frame frame(application, 1);
    const auto stream = application.open();
    StreamFence producer = application.producer.get();
    frame.device_output.upload(producer);
    frame.device_output.download(producer);
    frame.device_input.upload(producer);
    const Job job{{frame.device_input.source(producer, nullptr)},
                  {frame.device_output.target(nullptr, application.consumer.get())}};
    probe().inject({FaultKind::skip, number, "cuStreamWaitEvent"});
    stream->submit(job);
    frame.device_output.download(application.consumer.get());
    stream->wait();
    frame.device_input.download(producer);
    return;
  }
  g_test_trap_subprocess(nullptr, 0, G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_failed();
  g_test_trap_assert_stderr("*VIOLATION*no event between them*");
}

void add_tests() {
  add("/steady-state/one-stream", [] { test_steady_state(true); });
  add("/steady-state/two-streams", [] { test_steady_state(false); });
  add("/input-is-reused/resident-target", [] { test_input_is_reused_at_once(true); });
  add("/input-is-reused/host-target", [] { test_input_is_reused_at_once(false); });
  add("/extended-job", test_extended_job);
  add("/no-fences", test_no_fences);
  add("/tensor", test_tensor);
  add("/refused/other-context", [] {
    test_refusal("another context", [](DeviceMemory& memory, auto&) { memory.context = &memory; });
  });
  add("/refused/odd-address",
      [] { test_refusal("not aligned", [](DeviceMemory& memory, auto&) { ++memory.address; }); });
  add("/refused/odd-pitch", [] { test_refusal("not aligned", [](auto&, auto& s) { ++s; }); });
  add("/refused/huge-pitch", [] { test_refusal("far apart", [](auto&, auto& s) { s <<= 31; }); });
  add("/mapped/other-context", [] { test_mapped(*gpu::open_backend(gpu::Api::cuda, 0)); });
  add("/mapped/cpu", [] { test_mapped(*cpu::open_backend()); });
  add("/adoption", test_adoption);
  add("/faults/memory", [] { test_faults(FaultKind::memory); });
  add("/faults/lost", [] { test_faults(FaultKind::lost); });
  add("/faults/hang", [] { test_faults(FaultKind::hang); });
  add("/removed/wait-for-producer", [] { test_removed_wait(1); });
  add("/removed/wait-of-consumer", [] { test_removed_wait(2); });
}

}  // namespace
}  // namespace zescale::test

int main(int argc, char** argv) {
  g_test_init(&argc, &argv, nullptr);
  zescale::test::add_tests();
  return g_test_run();
}
