#include "cpu/plane_scaler.hpp"

#include <algorithm>

#include "cpu/scratch.hpp"

namespace zescale::cpu {

std::vector<PlaneRecipe::Sample> PlaneRecipe::samples(int multiple) const {
  std::vector<Sample> all;
  all.reserve(round_up(sink.samples, multiple) + slots.size());
  for (int cell = 0; std::ssize(all) < sink.samples; ++cell) {
    for (const Slot& slot : slots) {
      const int j = std::min(cell * slot.per_cell + slot.index, slot.taps->size() - 1);
      all.push_back({&slot, j, slot.channel.offset + slot.taps->first[j] * slot.channel.step});
    }
  }
  all.resize(round_up(sink.samples, multiple), all.back());
  return all;
}

int PlaneRecipe::most_taps_across() const {
  int most = 0;
  for (const Slot& slot : slots) most = std::max(most, slot.taps->count);
  return most;
}

std::unique_ptr<PlaneScaler> make_plane_scaler(const RowKernels& kernels,
                                               const PlaneRecipe& recipe) {
  if (kernels.vector_bytes == 0 || recipe.row_bytes < kernels.vector_bytes) return nullptr;
  for (const auto make : {make_pick_scaler, make_two_tap_scaler, make_many_tap_scaler}) {
    if (auto scaler = make(kernels, recipe)) return scaler;
  }
  return nullptr;
}

ReadAhead::ReadAhead(const PlaneRecipe& recipe) : first_byte_(recipe.row_bytes) {
  for (const PlaneRecipe::Slot& slot : recipe.slots) {
    const auto [lowest, highest] = std::ranges::minmax(slot.taps->first);
    first_byte_ = std::min(first_byte_, lowest * slot.channel.step);
    end_byte_ = std::max(end_byte_, (highest + slot.taps->count) * slot.channel.step);
  }
}

Lookahead ReadAhead::after(int y, const Taps& down, const SourcePlane& plane) const {
  Lookahead lookahead;
  if (y + 1 >= down.size()) return lookahead;
  lookahead.bytes = end_byte_ - first_byte_;
  const int now = down.first[y];
  const int next = down.first[y + 1];
  const int added = std::min(std::abs(next - now), down.count);
  const int first = next > now ? next + down.count - added : next;
  lookahead.count = std::min<int>(added, lookahead.rows.size());
  for (int i = 0; i < lookahead.count; ++i) lookahead.rows[i] = plane.row(first + i) + first_byte_;
  return lookahead;
}

}  // namespace zescale::cpu
