#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/job.hpp"
#include "cpu/passes/pass.hpp"
#include "cpu/render_params.hpp"
#include "cpu/strip_memory.hpp"
#include "cpu/unpacked_rows.hpp"

namespace zescale::cpu {

// One of `count` equal shares of a picture's rows.
struct Band {
  int index = 0;
  int count = 1;

  // The first row of band `index`, or with an index of `count` the end; on a multiple of `grid`.
  [[nodiscard]] int edge(int band, int rows, int grid) const;
};

// One thread's tables and scratch for the pictures of one output and placement.
class BandRenderer {
 public:
  BandRenderer(const RowKernels& kernels, const Plan& plan, const Output& output, const Item& item);

  [[nodiscard]] const RenderParams& params() const { return params_; }
  [[nodiscard]] bool reads_packed() { return UnpackedRows::suits(params_); }
  void start(const SourceFrame& frame);
  // Writes a band of the picture, and nothing of the border. A packed frame has no border, and is
  // not transposed.
  void render(Band band, const TargetFrame& frame);

 private:
  struct PlanePass {
    Planes planes;
    int shift_y;
    std::unique_ptr<Pass> pass;
  };

  // Without a `pass`, it goes through floats.
  void add_pass(Planes planes, int shift_y, std::unique_ptr<Pass> pass);
  // Bands, and the runs in which they are made, begin on multiples of it.
  [[nodiscard]] int grid() const;
  void start_passes(const SourceFrame& frame);
  void render_run(int begin, int end, const TargetFrame& frame);
  // How many rows every plane gets before any gets more; 0 if the planes are independent.
  [[nodiscard]] int rows_together() const;
  // Upright rows from `begin` to `end`; `rows` starts at the first of them.
  void render_rows(int begin, int end, const TargetFrame& rows);
  void transpose_strip(int begin, int end, const TargetFrame& strip, const TargetFrame& frame);

  RenderParams params_;
  std::vector<PlanePass> passes_;
  int transposed_rows_ = 0;           // Upright rows that are transposed together.
  std::optional<StripMemory> strip_;  // For grid() rows that are to be transposed or packed.
  const PackedFrame* packed_input_ = nullptr;
  std::optional<UnpackedRows> unpacked_;
};

}  // namespace zescale::cpu
