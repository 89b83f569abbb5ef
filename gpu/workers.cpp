#include "gpu/workers.hpp"

#include <cstring>

namespace zescale::gpu {
namespace {

// More threads than this only wait for memory.
constexpr int most_threads = 16;

// Less than this is copied sooner than another thread is woken.
constexpr std::size_t bytes_per_thread = std::size_t{256} << 10;
constexpr int tasks_per_thread = 2;

void copy_rows(const HostCopy& copy, std::ptrdiff_t first, std::ptrdiff_t end) {
  const auto tight = static_cast<std::ptrdiff_t>(copy.row_bytes);
  const std::ptrdiff_t run = copy.from_stride == tight && copy.to_stride == tight ? end - first : 1;
  for (std::ptrdiff_t y = first; y < end; y += run) {
    std::memcpy(copy.to + y * copy.to_stride, copy.from + y * copy.from_stride,
                copy.row_bytes * run);
  }
}

}  // namespace

Workers::Workers(int threads)
    : threads_(threads > 0 ? threads : std::min(ThreadPool::processors(), most_threads)) {}

void Workers::copy(std::span<const HostCopy> copies) {
  if (copies.empty()) return;
  std::size_t bytes = 0;
  for (const HostCopy& copy : copies) bytes += copy.row_bytes * copy.rows;
  const auto threads =
      static_cast<int>(std::clamp<std::size_t>(bytes / bytes_per_thread, 1, threads_));
  const int tasks = threads * tasks_per_thread;
  run(tasks, threads, [&](int task) {
    for (const HostCopy& copy : copies) {
      const auto rows = static_cast<std::ptrdiff_t>(copy.rows);
      copy_rows(copy, rows * task / tasks, rows * (task + 1) / tasks);
    }
  });
}

}  // namespace zescale::gpu
