#pragma once

#include <cstddef>
#include <memory>

#include "gpu/ze/device.hpp"

namespace zescale::gpu::ze {

// As a buffer: of an image, the driver would guess the tiling. Null if the driver refuses it.
std::unique_ptr<ImportedMemory> import_memory(const ZeDevice& device, int dma_buf,
                                              std::size_t bytes);

}  // namespace zescale::gpu::ze
