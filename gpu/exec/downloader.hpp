#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/compile/parameters.hpp"
#include "gpu/exec/host_frame.hpp"
#include "gpu/exec/packed_transfer.hpp"
#include "gpu/exec/workspace.hpp"

namespace zescale::gpu {

// Launches one output's kernels for one target of each job, and downloads any but a resident one.
class Downloader {
 public:
  // Builds the output's kernels. With a `leader`, they write its memory, which it downloads.
  Downloader(Workspace& workspace, int output, const Downloader* leader = nullptr);

  // Adds to the slot's job.
  void prepare(const Target& target, Slot& slot);

  // The same for a resident target, if the slot has its parameters already.
  bool prepare_again(const Target& target, Slot& slot);

  // Each launch's name, group size and group count.
  [[nodiscard]] const std::vector<std::string>& launches() const { return launches_; }

  // What it launches for a resident target, or one that is downloaded, unless the source is
  // imported. Not for an integrated GPU.
  [[nodiscard]] std::vector<Command> usual_commands(const Slot& slot) const;
  [[nodiscard]] CommandList* usual_list(const Slot& slot) const {
    return computes_[slot.index].get();
  }

 private:
  // Host memory or a DMA-BUF that kernels write themselves.
  struct InPlace {
    Argument memory;
    Layout layout;
  };

  // Each by slot, and made when first needed.
  struct TargetMemory {
    std::size_t bytes = 0;
    std::vector<StagingMemory> staging{};
    std::vector<std::unique_ptr<Buffer>> buffers{};
  };

  [[nodiscard]] HostFrame staged(const Slot& slot, int pictures) const;
  [[nodiscard]] std::uint8_t* staged_parameters(const Slot& slot) const;
  [[nodiscard]] std::optional<InPlace> in_place(const HostFrame& frame) const;
  [[nodiscard]] std::optional<InPlace> staged_in_place(const Slot& slot) const;
  // With no `source`, they read the slot's own.
  [[nodiscard]] std::vector<Command> launch_commands(const Slot& slot, const Argument& target,
                                                     const ImportedBlock* source = nullptr) const;
  [[nodiscard]] std::vector<Command> download_commands(const HostFrame& frame,
                                                       const Slot& slot) const;
  // Launches from the slot's imported source to `target`, which `frame` stands for in `cache`.
  CommandList* reading_import(CommandListCache& cache, const HostFrame& frame,
                              const Argument& target, Slot& slot);
  // Has the kernels write a resident target, and returns its layout.
  Layout bind_resident(const Target& target, Slot& slot);
  void launch_into_buffers(const Target& target, Slot& slot);
  void need_buffers();
  void record_computes();
  // Sends the parameters for memory of `layout`, and adds the launches.
  void launch(const Target& target, const Layout& layout, CommandList* launches, Slot& slot);

  Workspace& workspace_;
  const Program& program_;
  bool follows_;
  std::shared_ptr<TargetMemory> memory_;
  Parameters parameters_;
  std::vector<std::string> launches_;

  // Each by slot.
  std::vector<std::uint64_t> sent_versions_;
  StagingMemory parameter_staging_;  // In one piece, since pinning is slow.
  std::vector<std::unique_ptr<Buffer>> parameter_buffers_;
  std::vector<Buffer> target_views_;  // What kernels write, if the device takes resident frames.
  CommandLists parameter_uploads_;
  CommandLists uploads_without_tables_;  // Only for a batch.
  CommandLists computes_;  // Into target_views_ if there are any, or else the buffers.

  CommandListCache computes_in_place_;
  CommandListCache computes_from_imports_;  // Into the buffers.
  CommandListCache downloads_;
  std::optional<PackedTransfer> packed_;
};

}  // namespace zescale::gpu
