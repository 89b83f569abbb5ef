// zescale-info --check.
#pragma once

#include <vector>

#include "tools/info/survey.hpp"

namespace zescale::info {

// Plans that between them use every kernel, at every KernelLevel that changes their kernels.
std::vector<Check> check_gpu(gpu::Api api, int index);

// The same plans with the best instruction set, against the plainest.
std::vector<Check> check_cpu();

}  // namespace zescale::info
