#include <algorithm>
#include <optional>

#include "cpu/pass.hpp"

namespace zescale::cpu {
namespace {

class DirectPass final : public Pass {
 public:
  DirectPass(std::unique_ptr<PlaneScaler> scaler, int plane)
      : scaler_(std::move(scaler)), plane_(plane) {}

  void start(const SourceFrame& frame) override { scaler_->start(frame); }
  void paint(int y, const RowPointers& rows) override { scaler_->scale(y, rows[plane_]); }

 private:
  std::unique_ptr<PlaneScaler> scaler_;
  int plane_;
};

// A slot for each sample of the plane's cell. Those that no channel fills have no taps.
std::optional<PlaneRecipe> recipe_for(Scene& scene, int plane) {
  const Channels channels = computed_channels(scene, Planes().set(plane));
  const int sample_bytes = scene.format.sample_bytes();
  const auto cell_bytes = static_cast<int>(scene.format.row_bytes(plane, 1));
  PlaneRecipe recipe;
  recipe.slots.resize(cell_bytes / sample_bytes);
  int source_plane = -1;
  for (int c = 0; c < channel_count; ++c) {
    if (!channels[c]) continue;
    const Channel& from = scene.input().channels[c];
    const Channel& to = scene.format.channels[c];
    const Scene::TapPair taps = scene.taps(c, c, scene.output.box);
    if (recipe.down != nullptr && (recipe.down != &taps.down || source_plane != from.plane)) {
      return std::nullopt;
    }
    recipe.down = &taps.down;
    source_plane = from.plane;
    const int per_cell = cell_bytes / to.step;
    for (int i = 0; i < per_cell; ++i) {
      recipe.slots[(to.offset + i * to.step) / sample_bytes] = {from, &taps.across, per_cell, i};
    }
  }
  if (recipe.down == nullptr) return std::nullopt;
  return recipe;
}

}  // namespace

std::unique_ptr<Pass> make_direct_pass(Scene& scene, int plane) {
  if (!scene.conversion.keeps_values()) return nullptr;
  std::optional<PlaneRecipe> recipe = recipe_for(scene, plane);
  if (!recipe) return nullptr;
  const Format& format = scene.format;
  const auto samples = format.row_bytes(plane, scene.size.width) / format.sample_bytes();
  recipe->sink = {nullptr, static_cast<int>(samples), format.type, format.depth, format.shift};

  // Padding, or an alpha that the source lacks, is computed like its neighbour and then set.
  const auto spare = std::ranges::find(recipe->slots, nullptr, &PlaneRecipe::Slot::taps);
  if (spare != recipe->slots.end()) {
    if (format.type != SampleType::u8) return nullptr;
    const auto index = spare - recipe->slots.begin();
    *spare = recipe->slots[index == 0 ? 1 : index - 1];
    recipe->sink.opaque_bits = 0xffU << (8 * index);
  }
  auto scaler = scene.plane_scaler(std::move(*recipe));
  if (!scaler) return nullptr;
  return std::make_unique<DirectPass>(std::move(scaler), plane);
}

}  // namespace zescale::cpu
