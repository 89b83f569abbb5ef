// Finds commands that touch the same bytes with nothing to order them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "tests/devices/driver/command.hpp"

namespace zescale::test_device {

// Whether the two share a byte that at least one of them writes.
bool conflict(const Access& first, const Access& second);

// Times are those of a counter that every submission and every finished wait advances.
struct Span {
  std::uint64_t submitted = 0;
  std::uint64_t seen_done = UINT64_MAX;
};

// The executions that a later one could still race with.
class History {
 public:
  // Rejects the command if it conflicts with an execution that is neither in `after` nor was seen
  // to be done before its submission.
  void check(const Command& command, const Span& span, const Executions& after) const;
  // Returns the number of this execution.
  std::uint64_t add(std::shared_ptr<const Command> command, std::shared_ptr<const Span> span);
  void forget_seen_before(std::uint64_t time);
  void drop_forgotten(Executions& executions) const;

 private:
  struct Execution {
    std::shared_ptr<const Command> command;
    std::shared_ptr<const Span> span;
  };

  std::map<std::uint64_t, Execution> executions_;
  std::uint64_t last_ = 0;
};

}  // namespace zescale::test_device
