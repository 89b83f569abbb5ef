// Fixed-point resampling of the channels of one source plane, interleaved as they are wanted.
#pragma once

#include <memory>
#include <vector>

#include "core/job.hpp"
#include "core/taps.hpp"
#include "cpu/row_kernels.hpp"

namespace zescale::cpu {

// A row to make: cells of `slots.size()` samples, one after another.
struct PlaneRecipe {
  // In cell i, this slot holds sample `i * per_cell + index` of the channel, resampled by `taps`.
  struct Slot {
    Channel channel;
    const Taps* taps = nullptr;
    int per_cell = 1;
    int index = 0;
  };

  // Where an output sample's taps begin.
  struct Sample {
    const Slot* slot;
    int j;     // In slot->taps.
    int byte;  // In the source row.
  };

  const Format* format = nullptr;  // Of the source.
  int row_bytes = 0;
  std::vector<Slot> slots;
  const Taps* down = nullptr;
  RowSink sink;          // Without its data.
  double tolerance = 0;  // In source sample values.

  // The row's samples, with the last repeated up to a multiple of `multiple`.
  [[nodiscard]] std::vector<Sample> samples(int multiple) const;
  [[nodiscard]] int most_taps_across() const;
  [[nodiscard]] int plane() const { return slots.front().channel.plane; }
};

class PlaneScaler {
 public:
  PlaneScaler() = default;
  PlaneScaler(const PlaneScaler&) = delete;
  PlaneScaler& operator=(const PlaneScaler&) = delete;
  virtual ~PlaneScaler() = default;

  virtual void start(const SourceFrame& frame) = 0;
  virtual void scale(int y, void* row) = 0;
  [[nodiscard]] virtual const char* name() const = 0;
};

// The fastest that keeps to the recipe's tolerance, or null. The recipe need not outlive it.
std::unique_ptr<PlaneScaler> make_plane_scaler(const RowKernels& kernels,
                                               const PlaneRecipe& recipe);

// Its candidates, each null if it does not apply.
std::unique_ptr<PlaneScaler> make_pick_scaler(const RowKernels& kernels, const PlaneRecipe& recipe);
std::unique_ptr<PlaneScaler> make_two_tap_scaler(const RowKernels& kernels,
                                                 const PlaneRecipe& recipe);
std::unique_ptr<PlaneScaler> make_many_tap_scaler(const RowKernels& kernels,
                                                  const PlaneRecipe& recipe);

// The bytes of each source row that are read, and the rows that the next output row will add.
class ReadAhead {
 public:
  explicit ReadAhead(const PlaneRecipe& recipe);

  [[nodiscard]] int first_byte() const { return first_byte_; }
  [[nodiscard]] int end_byte() const { return end_byte_; }
  [[nodiscard]] Lookahead after(int y, const Taps& down, const SourcePlane& plane) const;

 private:
  int first_byte_;
  int end_byte_ = 0;
};

}  // namespace zescale::cpu
