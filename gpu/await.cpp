#include "gpu/await.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>

#include "core/error.hpp"
#include "gpu/environment.hpp"

namespace zescale::gpu {
namespace {

using namespace std::chrono_literals;

// A sleep takes longer than this, however short it is asked to be.
constexpr auto shortest_sleep = 50us;
constexpr auto longest_sleep = 2ms;

std::chrono::milliseconds patience(const DeviceInfo& device) {
  if (const auto limit = number_from_environment("ZESCALE_GPU_TIMEOUT_MS")) {
    return std::chrono::milliseconds(*limit);
  }
  return device.is_gpu ? 10s : 300s;
}

}  // namespace

void await(const DeviceInfo& device, const std::function<bool()>& done) {
  const auto start = std::chrono::steady_clock::now();
  const auto limit = patience(device);
  for (auto waited = 0ns; !done();) {
    if (waited > limit) {
      throw Error(ErrorKind::device_lost,
                  device.name + " did not answer within " + std::to_string(limit.count()) + " ms");
    }
    if (waited < shortest_sleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 8, longest_sleep));
    }
    waited = std::chrono::steady_clock::now() - start;
  }
}

}  // namespace zescale::gpu
