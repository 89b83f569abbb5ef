#include "runtime/select.hpp"

#include "core/error.hpp"
#include "cpu/backend.hpp"

namespace zescale {

std::shared_ptr<Backend> select_backend(BackendChoice choice, int /*device*/,
                                        WarningSink /*warn*/) {  // NOLINT(performance-*)
  if (choice == BackendChoice::level_zero || choice == BackendChoice::opencl) {
    throw Error(ErrorKind::unavailable, "This build has no GPU back end; use backend=cpu.");
  }
  return cpu::open_backend();
}

}  // namespace zescale
