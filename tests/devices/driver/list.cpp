// Command lists, and the commands that order others.
#include <chrono>
#include <cstring>

#include "tests/devices/driver/command.hpp"
#include "tests/devices/driver/device.hpp"
#include "tests/devices/driver/memory.hpp"

namespace zescale::test_device {
namespace {

void create_list(ze_context_handle_t context, ze_device_handle_t device,
                 const ze_command_list_desc_t* desc, ze_command_list_handle_t* handle) {
  check_device(device);
  const auto ordinal = typed(desc, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC).commandQueueGroupOrdinal;
  require(ordinal < pose().queue_groups(), "there is no such queue group");
  create<CommandList>(handle, find<Context>(context)).ordinal = ordinal;
}

void close_list(ze_command_list_handle_t handle) {
  const auto list = find<CommandList>(handle);
  require(!std::exchange(list->closed, true), "the list is already closed");
  require(!list->image_written,
          "the sampler's cache stays stale: no barrier follows an image copy in its list");
}

void reset_list(ze_command_list_handle_t handle) {
  const auto list = find<CommandList>(handle);
  require(!list->busy(), "the list is still running");
  list->closed = list->image_written = false;
  list->commands.clear();
}

void append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                    std::uint32_t wait_count, ze_event_handle_t* waits) {
  Command command;
  command.name = "a barrier";
  command.drains = wait_count == 0;
  find<CommandList>(list)->image_written = false;
  command.blocks = true;
  append(list, std::move(command), {signal, wait_count, waits});
}

void append_wait(ze_command_list_handle_t list, std::uint32_t wait_count,
                 ze_event_handle_t* waits) {
  Command command;
  command.name = "a wait";
  command.blocks = true;
  append(list, std::move(command), {nullptr, wait_count, waits});
}

void append_timestamp(ze_command_list_handle_t list, std::uint64_t* address,
                      ze_event_handle_t signal, std::uint32_t wait_count,
                      ze_event_handle_t* waits) {
  const Location to = locate(address, sizeof *address);
  require(reinterpret_cast<std::uintptr_t>(address) % 8 == 0, "the address is not aligned");
  Command command;
  command.name = "a timestamp";
  command.accesses = {{to.allocation, true, to.offset, sizeof *address}};
  command.run = [to](Command&) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    const std::uint64_t ticks = now.count() / timestamp_tick_ns % (1ULL << timestamp_bits);
    std::memcpy(to.bytes, &ticks, sizeof ticks);
  };
  append(list, std::move(command), {signal, wait_count, waits});
}

}  // namespace

void append(ze_command_list_handle_t handle, Command command, const Events& events) {
  const auto list = find<CommandList>(handle);
  require(!list->closed, "the list is closed");
  for (std::uint32_t i = 0; i < events.wait_count; ++i) {
    command.uses.push_back(command.waits.emplace_back(find<Event>(events.waits[i])));
  }
  if (events.signal) command.uses.push_back(command.signal = find<Event>(events.signal));
  for (const Access& access : command.accesses) command.uses.push_back(access.object);
  for (const auto& object : command.uses) {
    require(!object->parent || object->context() == list->context(),
            "the command names another context's object");
  }
  list->commands.push_back(std::make_shared<Command>(std::move(command)));
}

void fill(ze_command_list_dditable_t& table) {
  table.pfnCreate = enter<"zeCommandListCreate", create_list>;
  table.pfnClose = enter<"zeCommandListClose", close_list>;
  table.pfnReset = enter<"zeCommandListReset", reset_list>;
  table.pfnDestroy = enter<"zeCommandListDestroy", destroy<CommandList>>;
  table.pfnAppendBarrier = enter<"zeCommandListAppendBarrier", append_barrier>;
  table.pfnAppendWaitOnEvents = enter<"zeCommandListAppendWaitOnEvents", append_wait>;
  table.pfnAppendWriteGlobalTimestamp =
      enter<"zeCommandListAppendWriteGlobalTimestamp", append_timestamp>;
  fill_copies(table);
  fill_launches(table);
}

}  // namespace zescale::test_device
