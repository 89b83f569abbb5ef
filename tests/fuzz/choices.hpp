// Turns the fuzzer's bytes into choices. Low bytes, and the zeros after the last, choose what is
// ordinary, so that most inputs get as far as the pixels.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>

namespace zescale::fuzz {

class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool exhausted() const { return bytes_.empty(); }

  std::uint8_t byte() {
    if (bytes_.empty()) return 0;
    const std::uint8_t value = bytes_.front();
    bytes_ = bytes_.subspan(1);
    return value;
  }

  std::uint32_t word() {
    std::uint32_t value = 0;
    for (int i = 0; i < 4; ++i) value = value << 8 | byte();
    return value;
  }

  // `end` is 1 to 256.
  int below(int end) { return byte() % end; }
  bool one_in(int count) { return below(count) == count - 1; }

  template <typename T>
  T of(std::initializer_list<T> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

  int extreme() {
    constexpr int most = std::numeric_limits<int>::max();
    if (one_in(4)) return static_cast<int>(word());
    return of({0,     1,     -1,    2,      255,     256,     257,      4097, 16384, 32766,
               32767, 32768, 65536, -32768, 1 << 28, 1 << 30, most - 1, most, -most, -most - 1});
  }

  // Mostly from 0 to below `end`.
  int number(int end) { return one_in(32) ? extreme() : below(end); }

 private:
  std::span<const std::uint8_t> bytes_;
};

}  // namespace zescale::fuzz
