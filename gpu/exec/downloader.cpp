#include "gpu/exec/downloader.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "gpu/exec/resident_frame.hpp"

namespace zescale::gpu {

Downloader::Downloader(Workspace& workspace, int output, const Downloader* leader)
    : workspace_(workspace),
      program_(workspace.schedule.programs[output]),
      follows_(leader != nullptr),
      memory_(follows_
                  ? leader->memory_
                  : std::make_shared<TargetMemory>(TargetMemory{
                        program_.target.picture_stride * workspace.plan.outputs[output].batch})),
      parameters_(workspace.plan, workspace.schedule, output),
      sent_versions_(workspace.slots.size()),
      parameter_staging_(workspace.device, program_.parameter_bytes * workspace.slots.size()),
      parameter_buffers_(workspace.make_buffers(program_.parameter_bytes)),
      target_views_(workspace.takes_resident_frames() ? workspace.slots.size() : 0) {
  const auto record_uploads = [&](std::size_t bytes) {
    return workspace.record(Phase::upload, [&](const Slot& slot) {
      return std::vector<Command>{Upload{{.host = staged_parameters(slot),
                                          .buffer = parameter_buffers_[slot.index].get(),
                                          .row_bytes = bytes}}};
    });
  };
  parameter_uploads_ = record_uploads(program_.parameter_bytes);
  if (workspace.plan.outputs[output].batch > 1 && program_.table_bytes > 0) {
    uploads_without_tables_ = record_uploads(program_.tables_at);
  }
  const Slot& slot = workspace.slots[0];
  if (workspace.usable.integrated) {
    // No target is known yet. This command list is never run, so any buffer can stand for one.
    const auto commands = launch_commands(slot, parameter_buffers_[0].get());
    launches_ = describe(commands, *slot.queue->record(Phase::compute, commands));
  } else {
    record_computes();
    launches_ = describe(usual_commands(slot), *computes_[0]);
  }
}

std::vector<Command> Downloader::usual_commands(const Slot& slot) const {
  return launch_commands(slot, target_views_.empty() ? memory_->buffers[slot.index].get()
                                                     : &target_views_[slot.index]);
}

void Downloader::prepare(const Target& target, Slot& slot) {
  if (is_resident(*workspace_.device, workspace_.plan.outputs[target.output].frame.format,
                  target)) {
    return launch(target, bind_resident(target, slot), computes_[slot.index].get(), slot);
  }
  if (const PackedFrame* packed = program_.packing ? packed_frame_of(target.frame) : nullptr) {
    launch_into_buffers(target, slot);
    if (!packed_) {
      packed_.emplace(workspace_, *program_.packing,
                      [this](const Slot& each) { return memory_->buffers[each.index].get(); });
    }
    return packed_->download(*packed, slot);
  }
  const auto imported = import_frame(workspace_.device, workspace_.plan, target);
  if (!imported) require_mapped(workspace_.plan.outputs[target.output].frame.format, target.frame);
  HostFrame frame{{}, target.pictures, target.pictures > 1 ? target.picture_stride : 0};
  std::copy_n((imported ? *imported : target.frame).begin(), program_.target.plane_count,
              frame.planes.begin());
  const bool direct = imported || frame.is_pinned(*workspace_.device, program_.target);
  if (!direct) {
    if (memory_->staging.empty()) memory_->staging = workspace_.make_staging(memory_->bytes);
    if (!follows_)
      add_host_copies(staged(slot, frame.pictures), frame, program_.target, slot.after);
    frame = {.pictures = frame.pictures};  // Every staged frame has the same command lists.
  }

  const auto written = [&](const Slot& each) {
    return direct ? in_place(frame) : staged_in_place(each);
  };
  if (const auto place = written(slot)) {
    const auto record = [&] {
      return workspace_.record(Phase::compute, [&](const Slot& each) {
        return launch_commands(each, written(each)->memory);
      });
    };
    launch(target, place->layout,
           slot.imported_source != nullptr
               ? reading_import(computes_in_place_, frame, place->memory, slot)
               : computes_in_place_.find(frame, slot, record),
           slot);
    return;
  }
  launch_into_buffers(target, slot);
  if (follows_) return;
  slot.add(Phase::download, downloads_.find(frame, slot, [&] {
    return workspace_.record(Phase::download, [&](const Slot& each) {
      return download_commands(direct ? frame : staged(each, frame.pictures), each);
    });
  }));
}

void Downloader::launch_into_buffers(const Target& target, Slot& slot) {
  need_buffers();
  if (slot.imported_source == nullptr) record_computes();
  if (!target_views_.empty()) {
    target_views_[slot.index].device_address = memory_->buffers[slot.index]->device_address;
  }
  launch(target, program_.target,
         slot.imported_source != nullptr
             ? reading_import(computes_from_imports_, {}, memory_->buffers[slot.index].get(), slot)
             : computes_[slot.index].get(),
         slot);
}

bool Downloader::prepare_again(const Target& target, Slot& slot) {
  parameters_.update(target, bind_resident(target, slot), slot.inputs, workspace_.workers);
  slot.add(Phase::compute, computes_[slot.index].get());
  return sent_versions_[slot.index] == parameters_.version();
}

Layout Downloader::bind_resident(const Target& target, Slot& slot) {
  Layout layout = resident_layout(program_.target, target, slot.fences);
  target_views_[slot.index].device_address = rebase({&layout, 1});
  return layout;
}

CommandList* Downloader::reading_import(CommandListCache& cache, const HostFrame& frame,
                                        const Argument& target, Slot& slot) {
  return cache.find_with_source(frame, slot, [&] {
    return workspace_.record(Phase::compute, launch_commands(slot, target, slot.imported_source),
                             slot);
  });
}

HostFrame Downloader::staged(const Slot& slot, int pictures) const {
  return HostFrame::at(memory_->staging[slot.index].data(), program_.target, pictures);
}

std::uint8_t* Downloader::staged_parameters(const Slot& slot) const {
  return parameter_staging_.data() + slot.index * program_.parameter_bytes;
}

std::optional<Downloader::InPlace> Downloader::in_place(const HostFrame& frame) const {
  const HostBlock* block = frame.planes[0].memory.block();
  for (int p = 1; p < program_.target.plane_count; ++p) {
    if (frame.planes[p].memory.block() != block) return std::nullopt;
  }
  const Layout layout = frame.layout_in(*block, program_.target);
  if (!is_aligned(layout, program_.target_alignment)) return std::nullopt;
  if (const auto* imported = dynamic_cast<const ImportedBlock*>(block)) {
    return InPlace{imported->memory(), layout};
  }
  if (!workspace_.usable.integrated) return std::nullopt;
  return InPlace{PinnedBlock::of(*workspace_.device, block)->memory(), layout};
}

std::optional<Downloader::InPlace> Downloader::staged_in_place(const Slot& slot) const {
  if (!workspace_.usable.integrated ||
      !std::ranges::all_of(memory_->staging, &StagingMemory::pinned)) {
    return std::nullopt;
  }
  return InPlace{memory_->staging[slot.index].pinned(), program_.target};
}

std::vector<Command> Downloader::launch_commands(const Slot& slot, const Argument& target,
                                                 const ImportedBlock* source) const {
  const auto bind = [&]<typename Kind>(const Kind& operand) -> Argument {
    if constexpr (std::is_same_v<Kind, Memory>) {
      if (operand == Memory::target) return target;
      if (operand == Memory::source) {
        if (source != nullptr) return source->memory();
        return workspace_.takes_resident_frames() ? &slot.source_view : slot.source.get();
      }
      if (operand == Memory::parameters) return parameter_buffers_[slot.index].get();
      return slot.scratch.at(static_cast<std::size_t>(operand)).get();
    } else if constexpr (std::is_same_v<Kind, PlaneImage>) {
      return slot.images[operand.plane].get();
    } else {
      return operand;
    }
  };
  std::vector<Command> commands;
  for (const Step& step : program_.steps) {
    Launch launch{step.module, step.kernel, {}, step.items, step.group};
    for (const Operand& operand : step.operands) {
      launch.arguments.push_back(std::visit(bind, operand));
    }
    commands.emplace_back(std::move(launch));
  }
  return commands;
}

std::vector<Command> Downloader::download_commands(const HostFrame& frame, const Slot& slot) const {
  std::vector<Command> commands;
  for (const RowCopy& copy : row_copies(frame, *memory_->buffers[slot.index], program_.target, 0)) {
    commands.emplace_back(Download{copy});
  }
  return commands;
}

void Downloader::need_buffers() {
  if (memory_->buffers.empty()) memory_->buffers = workspace_.make_buffers(memory_->bytes);
}

void Downloader::record_computes() {
  if (!computes_.empty()) return;
  if (target_views_.empty()) need_buffers();
  computes_ =
      workspace_.record(Phase::compute, [&](const Slot& slot) { return usual_commands(slot); });
}

void Downloader::launch(const Target& target, const Layout& layout, CommandList* launches,
                        Slot& slot) {
  if (target.written() == 0) return;
  slot.add(Phase::compute, launches);
  parameters_.update(target, layout, slot.inputs, workspace_.workers);
  const std::uint64_t sent = std::exchange(sent_versions_[slot.index], parameters_.version());
  if (sent == parameters_.version()) return;
  // The addresses of a batch's resident frames change with every job, but its tables seldom do.
  const bool all = uploads_without_tables_.empty() || sent < parameters_.tables_version();
  std::ranges::copy(parameters_.bytes().first(all ? program_.parameter_bytes : program_.tables_at),
                    staged_parameters(slot));
  slot.add(Phase::upload, (all ? parameter_uploads_ : uploads_without_tables_)[slot.index].get());
}

}  // namespace zescale::gpu
