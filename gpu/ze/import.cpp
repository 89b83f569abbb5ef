#include "gpu/ze/import.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zescale::gpu::ze {
namespace {

// The driver's copy of a descriptor. Intel's older drivers close it with the allocation and newer
// ones do not, so it is closed here only if its number still stands for the same file.
class LentDescriptor {
 public:
  explicit LentDescriptor(int original) : number_(fcntl(original, F_DUPFD_CLOEXEC, 0)) {
    if (number_ >= 0) fstat(number_, &file_);
  }
  LentDescriptor(const LentDescriptor&) = delete;
  LentDescriptor& operator=(const LentDescriptor&) = delete;
  ~LentDescriptor() {
    struct stat now {};
    if (fstat(number_, &now) == 0 && now.st_dev == file_.st_dev && now.st_ino == file_.st_ino) {
      close(number_);
    }
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
  struct stat file_ {};
};

class ZeImportedMemory final : public ImportedMemory {
 public:
  ZeImportedMemory(const ZeDevice& device, int dma_buf, std::size_t bytes)
      : descriptor_(dma_buf), allocation_(nullptr, {device.context()}) {
    if (descriptor_.number() < 0) return;
    auto from = blank<ze_external_memory_import_fd_t>(ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
    from.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    from.fd = descriptor_.number();
    auto desc = blank<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    desc.pNext = &from;
    void* address = nullptr;
    // If the device was lost, the job's next call says so.
    if (api().zeMemAllocDevice(device.context(), &desc, bytes, 1, device.adapter().device,
                               &address) == ZE_RESULT_SUCCESS) {
      allocation_.reset(static_cast<std::uint8_t*>(address));
    }
  }

  [[nodiscard]] std::uint8_t* address() const override { return allocation_.get(); }

 private:
  LentDescriptor descriptor_;
  Allocation allocation_;
};

}  // namespace

std::unique_ptr<ImportedMemory> import_memory(const ZeDevice& device, int dma_buf,
                                              std::size_t bytes) {
  auto memory = std::make_unique<ZeImportedMemory>(device, dma_buf, bytes);
  if (memory->address() == nullptr) return nullptr;
  return memory;
}

}  // namespace zescale::gpu::ze
