// Pictures for tests, in any format and any awkward layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/backend.hpp"

namespace zescale::reference {

// A frame in someone else's memory.
struct View {
  Format format;
  Size size;
  SourceFrame planes;

  // In samples. A channel that the format lacks stands on the luma grid.
  [[nodiscard]] Size grid(int channel) const;
  [[nodiscard]] const std::uint8_t* address(int channel, int x, int y) const;
  // Without Format::shift.
  [[nodiscard]] double get(int channel, int x, int y) const;
};

// Whether every sample is equal, bit for bit.
bool same_samples(const View& a, const View& b);

// Where each plane touches a page that faults.
enum class Fence { none, after, before };

struct Layout {
  int row_padding = 0;     // Bytes.
  int row_alignment = 1;   // The stride is rounded up to a multiple of this.
  int misalignment = 0;    // Bytes past a 64-byte boundary at which each plane starts.
  bool bottom_up = false;  // Negative strides.
  int pictures = 1;
  Fence fence = Fence::none;
  // Lie in a block of this back end, if it gives one, with no fence.
  Backend* pinned_by = nullptr;
};

// Owns its memory. Every byte starts as `guard_byte`, around and between the rows too.
class Picture {
 public:
  static constexpr std::uint8_t guard_byte = 0xa5;

  Picture(const Format& format, Size size, const Layout& layout = {});
  explicit Picture(const FrameSpec& spec, const Layout& layout = {})
      : Picture(spec.format, spec.size, layout) {}
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;
  Picture(Picture&&) = default;
  Picture& operator=(Picture&&) = default;
  ~Picture() = default;

  [[nodiscard]] const Format& format() const { return view_.format; }
  [[nodiscard]] Size size() const { return view_.size; }
  [[nodiscard]] Size grid(int channel) const { return view_.grid(channel); }
  [[nodiscard]] View view(int picture = 0) const;
  [[nodiscard]] SourceFrame source() const { return view_.planes; }
  [[nodiscard]] TargetFrame frame() { return planes_; }
  // All its pictures as one output buffer, with no items yet.
  [[nodiscard]] Target target(int output = 0);

  // Of the first picture. Only integer formats can be set.
  [[nodiscard]] double get(int channel, int x, int y) const { return view_.get(channel, x, y); }
  void set(int channel, int x, int y, int value);

  // Whether every byte outside Format::row_bytes() of the rows is still `guard_byte`.
  [[nodiscard]] bool guards_intact() const;

 private:
  // The accessible bytes around one plane of the first picture.
  struct Region {
    std::size_t begin = 0;
    std::size_t rows_begin = 0;
    std::size_t end = 0;
    std::size_t pitch = 0;
  };

  void lay_out(const Layout& layout);
  void map(bool fenced);

  View view_;
  TargetFrame planes_;
  std::array<Region, max_planes> regions_;
  int pictures_;
  std::size_t picture_bytes_ = 0;
  std::shared_ptr<void> owner_;
  std::uint8_t* memory_ = nullptr;
};

}  // namespace zescale::reference
