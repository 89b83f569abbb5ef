// Turns the `backend` and `device` properties into something that runs plans.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/backend.hpp"

namespace zescale {

enum class BackendChoice { automatic, level_zero, opencl, cpu };

// Told when a GPU that is there had to be given up. Called from open(), submit() or wait().
using WarningSink = std::function<void(const std::string& message)>;

// A named choice takes any device of its kind and never falls back: what is missing is thrown as
// Error(unavailable), with the remedy. With `automatic`, each stream runs on the first of a Level
// Zero GPU, an OpenCL GPU and the CPU that can do its plan; StreamStats says which.
std::shared_ptr<Backend> select_backend(BackendChoice choice, int device, WarningSink warn = {});

}  // namespace zescale
