#include "gpu/backend.hpp"

#include "core/error.hpp"
#include "gpu/device.hpp"

namespace zescale::gpu {

std::shared_ptr<Backend> open_backend(Api api, int index) {
  open_device(api, index);
  throw Error(ErrorKind::unavailable, "this build cannot run plans on a GPU");
}

}  // namespace zescale::gpu
