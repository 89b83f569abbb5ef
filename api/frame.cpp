#include "api/frame.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/error.hpp"

namespace zescale::api {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& fault) {
  throw Error(ErrorKind::invalid, "the " + what + " " + fault);
}

Format format_named(const char* name, const std::string& what) {
  if (const Format* format = find_format(name)) return *format;
  std::string names;
  for (const Format& format : native_formats()) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  refuse(what, std::string("format \"") + name + "\" is not one of " + names);
}

// Whether rows so far apart could lie in memory at all.
bool is_addressable(const void* top, std::ptrdiff_t stride, int rows) {
  constexpr std::int64_t largest_plane = std::int64_t{1} << 47;
  if (stride > largest_plane / rows || stride < -largest_plane / rows) return false;
  const auto address = reinterpret_cast<std::uintptr_t>(top);
  const auto distance = static_cast<std::uint64_t>(std::abs(std::int64_t{stride}) * (rows - 1));
  return distance < (stride < 0 ? address : UINTPTR_MAX - address);
}

DeviceMemory device_memory(const Frame& frame, int plane, const void* context) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's CU_STREAM_LEGACY.
  auto* const legacy_stream = reinterpret_cast<StreamFence>(1);
  return {.context = context,
          .address = reinterpret_cast<std::uintptr_t>(frame.data[plane]),
          .wait = frame.cuda_stream != nullptr ? frame.cuda_stream : legacy_stream};
}

}  // namespace

Frame read_frame(const zescale_frame* given, const std::string& what) {
  if (given == nullptr) refuse(what, "is null");
  if (given->struct_size < sizeof *given) refuse(what, "did not start as ZESCALE_FRAME_INIT");
  // A newer program may run on this library, as long as it asks for nothing new.
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(given);
  constexpr std::size_t most_bytes = 4096;
  if (given->struct_size > most_bytes ||
      std::any_of(bytes + sizeof *given, bytes + given->struct_size, std::identity{})) {
    refuse(what, "did not start as ZESCALE_FRAME_INIT, or needs a newer libzescale");
  }
  if (given->memory != ZESCALE_MEMORY_HOST && given->memory != ZESCALE_MEMORY_CUDA) {
    refuse(what, "has the unknown memory " + std::to_string(given->memory));
  }
  Frame frame;
  static_cast<zescale_frame&>(frame) = *given;
  if (given->format != nullptr) frame.samples = format_named(given->format, what);
  return frame;
}

TargetFrame planes_of(const Frame& frame, const void* context, const std::string& what) {
  TargetFrame planes;
  for (int p = 0; p < frame.samples.planes(); ++p) {
    if (frame.data[p] == nullptr) refuse(what, "has no data for plane " + std::to_string(p));
    const auto row = static_cast<std::ptrdiff_t>(frame.samples.row_bytes(p, frame.width));
    const std::ptrdiff_t stride = frame.stride[p] != 0 ? frame.stride[p] : row;
    if (stride < row && stride > -row) {
      refuse(what, "has a stride of " + std::to_string(stride) + " in plane " + std::to_string(p) +
                       ", whose rows are " + std::to_string(row) + " bytes");
    }
    if (!is_addressable(frame.data[p], stride, frame.samples.rows(p, frame.height))) {
      refuse(what, "has a stride of " + std::to_string(stride) + " in plane " + std::to_string(p) +
                       ", which puts rows outside the address space");
    }
    planes[p].stride = stride;
    if (frame.on_card()) {
      planes[p].memory = device_memory(frame, p, context);
    } else {
      planes[p].data = static_cast<std::uint8_t*>(frame.data[p]);
    }
  }
  return planes;
}

}  // namespace zescale::api
