#include "tests/devices/driver/order.hpp"

namespace zescale::test_device {

bool conflict(const Access& first, const Access& second) {
  if (first.object != second.object || (!first.writes && !second.writes)) return false;
  for (std::size_t i = 0, j = 0; i < first.rows && j < second.rows;) {
    const std::size_t first_start = first.offset + i * first.pitch;
    const std::size_t second_start = second.offset + j * second.pitch;
    if (first_start + first.row_bytes <= second_start) {
      ++i;
    } else if (second_start + second.row_bytes <= first_start) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

void History::check(const Command& command, const Span& span, const Executions& after) const {
  for (const auto& [number, other] : executions_) {
    if (other.span->seen_done < span.submitted || after.contains(number)) continue;
    for (const Access& theirs : other.command->accesses) {
      for (const Access& ours : command.accesses) {
        if (!conflict(theirs, ours)) continue;
        violation(other.command->name + " and " + command.name + " use the same " +
                  ours.object->kind + " with no barrier or event between them");
      }
    }
  }
}

std::uint64_t History::add(std::shared_ptr<const Command> command,
                           std::shared_ptr<const Span> span) {
  ++last_;
  if (!command->accesses.empty()) executions_[last_] = {std::move(command), std::move(span)};
  return last_;
}

void History::forget_seen_before(std::uint64_t time) {
  std::erase_if(executions_,
                [&](const auto& entry) { return entry.second.span->seen_done < time; });
}

void History::drop_forgotten(Executions& executions) const {
  std::erase_if(executions, [&](std::uint64_t number) { return !executions_.contains(number); });
}

}  // namespace zescale::test_device
