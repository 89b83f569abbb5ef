// Kernel mode: a GPU's kernels alone, with no transfers.
#pragma once

#include "tests/bench/driver/options.hpp"
#include "tests/bench/report/table.hpp"

namespace zescale::bench {

struct KernelReport {
  Table table;
  bool correct = true;  // Every kernel that ran.
};

KernelReport measure_kernels(const Options& options);

}  // namespace zescale::bench
