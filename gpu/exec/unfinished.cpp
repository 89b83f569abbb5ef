#include "gpu/exec/unfinished.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

namespace zescale::gpu {
namespace {

std::mutex mutex;

// Never destroyed: what is still running at exit stays allocated.
std::vector<std::shared_ptr<Workspace>>& retained() {
  static auto* const workspaces = new std::vector<std::shared_ptr<Workspace>>;
  return *workspaces;
}

// It asks every slot, so that each marks its end while a stream that it borrowed still exists.
bool has_ended(Workspace& workspace) {
  return std::ranges::count_if(workspace.slots, [&](Slot& slot) {
           return !workspace.device->has_ended([&] { return slot.done(); });
         }) == 0;
}

}  // namespace

void retain(std::shared_ptr<Workspace> workspace) {
  const std::scoped_lock lock(mutex);
  retained().push_back(std::move(workspace));
}

void release(Workspace& workspace) noexcept {
  if (workspace.device->settle([&] { return has_ended(workspace); })) {
    const std::scoped_lock lock(mutex);
    std::erase_if(retained(), [&](const auto& each) { return each.get() == &workspace; });
  } else {
    // Registered this late, it runs before the driver's own exit handlers.
    static_cast<void>(std::atexit(release_ended_work));
  }
}

// A lost device starts nothing more, so a stream that is still open needs no keeping either.
void release_ended_work() noexcept {
  const std::scoped_lock lock(mutex);
  std::erase_if(retained(),
                [](const auto& each) { return each->device->lost() && has_ended(*each); });
}

bool has_unfinished_work(const Device& lost) {
  const std::scoped_lock lock(mutex);
  return std::ranges::any_of(retained(),
                             [&](const auto& each) { return each->device.get() == &lost; });
}

}  // namespace zescale::gpu
