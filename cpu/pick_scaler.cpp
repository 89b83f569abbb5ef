// Planes in which every output sample is one source sample.
#include <algorithm>
#include <cstring>

#include "cpu/gather_table.hpp"
#include "cpu/plane_scaler.hpp"

namespace zescale::cpu {
namespace {

std::vector<std::int32_t> picked_bytes(const RowKernels& kernels, const PlaneRecipe& recipe) {
  const int sample_bytes = recipe.format->sample_bytes();
  std::vector<std::int32_t> bytes;
  for (const PlaneRecipe::Sample& sample : recipe.samples(kernels.vector_bytes)) {
    for (int i = 0; i < sample_bytes; ++i) bytes.push_back(sample.byte + i);
  }
  return bytes;
}

class PickScaler final : public PlaneScaler {
 public:
  PickScaler(const RowKernels& kernels, const PlaneRecipe& recipe,
             const std::vector<std::int32_t>& bytes)
      : kernels_(kernels),
        plane_index_(recipe.plane()),
        rows_(recipe.down->first),
        gather_(kernels, bytes, recipe.row_bytes),
        bytes_(recipe.sink.samples * recipe.format->sample_bytes()),
        kept_bits_(~(((1U << recipe.format->shift) - 1) * 0x10001U)),
        opaque_bits_(recipe.sink.opaque_bits) {
    const auto end = bytes.begin() + bytes_;
    const auto jumps = [](int byte, int next) { return next != byte + 1; };
    if (kept_bits_ == ~0U && opaque_bits_ == 0 &&
        std::adjacent_find(bytes.begin(), end, jumps) == end) {
      copy_from_ = bytes.front();
    }
  }

  void start(const SourceFrame& frame) override { plane_ = frame[plane_index_]; }

  void scale(int y, void* row) override {
    const std::uint8_t* source = plane_.row(rows_[y]);
    if (copy_from_ >= 0) {
      std::memcpy(row, source + copy_from_, bytes_);
    } else {
      kernels_.pick({gather_.view(), source, static_cast<std::uint8_t*>(row), bytes_, kept_bits_,
                     opaque_bits_});
    }
  }

  [[nodiscard]] const char* name() const override { return copy_from_ >= 0 ? "copy" : "pick"; }

 private:
  const RowKernels& kernels_;
  int plane_index_;
  std::vector<std::int32_t> rows_;
  GatherTable gather_;
  int bytes_;
  std::uint32_t kept_bits_;
  std::uint32_t opaque_bits_;
  int copy_from_ = -1;
  SourcePlane plane_;
};

}  // namespace

std::unique_ptr<PlaneScaler> make_pick_scaler(const RowKernels& kernels,
                                              const PlaneRecipe& recipe) {
  if (recipe.down->count > 1 || recipe.most_taps_across() > 1 ||
      recipe.sink.type != recipe.format->type || recipe.sink.shift != recipe.format->shift) {
    return nullptr;
  }
  return std::make_unique<PickScaler>(kernels, recipe, picked_bytes(kernels, recipe));
}

}  // namespace zescale::cpu
