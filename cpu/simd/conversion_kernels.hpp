// The inner loops that do all of a row's work at once. They work in blocks of 16 bytes, and on at
// most two together: AVX-512 processors run those of AVX2.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace zescale::cpu {

// Each step gathers two blocks from up to four parts, which are windows on source rows.
struct Repacking {
  static constexpr int block = 16;
  static constexpr int step = 2 * block;
  static constexpr int most_parts = 4;
  static constexpr int value_bits = 15;
  static constexpr std::uint8_t no_byte = 0x80;  // In a shuffle, gives 0.

  template <typename Lane>
  using Table = std::array<Lane, step / sizeof(Lane)>;

  // A word's value is ((word * raise) & kept) * gain / 2^16, of `value_bits`, summed over the rows.
  // It is finished as (value + offset) >> drop, and clipped.
  enum class Kind {
    shuffle,  // Gathered bytes, or the mean of two rows'.
    values,   // Unfinished words.
    bytes,    // Finished words, as bytes.
    shorts,   // Finished words, of at most `highest`, shifted up by `shift`.
    pairs,    // As `bytes`, but a word's value is the mean of its two bytes.
    fields,   // Each part's words are cut, raised and placed on their own.
    shifted,  // Gathered words, shifted down by `drop` and up by `shift`.
  };

  // Where the windows lie, if that saves loads.
  enum class Layout {
    any,
    dense,   // End to end in one plane: the first block's parts, then the second's.
    shared,  // Each part has one window for both blocks.
  };

  // What the tables come to, if fewer instructions do the same. All have whole blocks, in one row,
  // and set no bits.
  enum class Shortcut {
    none,
    halves,    // A `shuffle` whose two dense parts give half a block each, by the same pattern.
    top_bits,  // `bytes` from one word after another, whose gain only shifts them.
    // A `shuffle` whose first part gives every other byte, in order, and two more give the rest.
    // Those have one window for two steps, so the steps must be even in number.
    interleaved,
  };

  struct Part {
    int plane = 0;
    std::array<int, 2> windows{};  // Of the first step's blocks, in bytes.
    int advance = 0;               // From one step's to the next's.
    Table<std::uint8_t> shuffle{};
    // For `fields`.
    int drop = 0;
    Table<std::uint16_t> raise{};
    Table<std::uint8_t> placing{};
  };

  Kind kind = Kind::shuffle;
  Layout layout = Layout::any;
  Shortcut shortcut = Shortcut::none;
  bool splits = false;  // The halves of each block go to two rows. Not for `bytes` or `pairs`.
  int part_count = 0;
  std::array<Part, most_parts> parts;
  int target_block = 0;  // The bytes that count, of those that a block stores in a row.
  Table<std::uint8_t> kept{};
  Table<std::uint8_t> set{};  // In what is stored.
  Table<std::uint16_t> raise{};
  Table<std::uint16_t> gains{};
  int drop = 0;
  int highest = 0;
  int shift = 0;

  [[nodiscard]] int stored_block() const {
    return splits || kind == Kind::bytes || kind == Kind::pairs ? block / 2 : block;
  }
};

struct RepackedRow {
  using Offsets = std::array<Repacking::Table<std::int16_t>, 2>;  // For even and for odd steps.

  // The start of each part's source row, and of the row that is blended with it.
  std::array<std::array<const std::uint8_t*, Repacking::most_parts>, 2> sources;
  int eighths;  // The weight of the second row: 0 or 4, for `shuffle` and `pairs`.
  const Offsets* offsets;
  int first_step;
  int steps;
  std::array<std::uint8_t*, 2> targets;
};

// A row of 32-bit pixels, whose colour fields have as many bits as the words in their own rows.
struct PixelFields {
  static constexpr int least_pixels = 16;
  using Rows = std::array<std::uint8_t*, 4>;  // By channel; alpha's may be null.

  struct Field {
    int shift;
    int mask;
  };

  std::array<std::uint8_t, Repacking::block> order;  // To little-endian, and back.
  std::array<Field, 4> fields;
  std::int16_t alpha_gain;  // Repeats its bits.
  int alpha_drop;
  std::uint32_t set;
  int pixels;
};

// Bytes that are each a weighted sum of the channels of a packed pixel. A block gives four.
struct PixelSums {
  static constexpr int fraction_bits = 22;

  // Put four bytes in each lane. With `blends`, the two are averaged.
  std::array<std::array<std::uint8_t, Repacking::block>, 2> shuffles;
  bool blends;
  // A weight is a byte's factor times its pair's multiplier, which gives it about 14 bits.
  std::array<std::int8_t, Repacking::block> factors;
  std::array<std::int16_t, Repacking::block / 2> multipliers;
  std::array<std::int32_t, 4> offsets;
  int advance;  // From block to block in the source.
  int pixel_bytes;
  int source_bytes;  // Past them, the last pixel repeats.
  int samples;
};

struct PixelSumRow {
  std::array<const std::uint8_t*, 2> sources;  // Averaged, unless they are the same.
  std::array<std::uint8_t*, 2> targets;        // With a second, they take the samples in turn.
  // Two rows are read after their luma, from the cache. Meanwhile this one is brought into it.
  const std::uint8_t* upcoming;
};

// Packed RGB from luma and two chroma channels. Values have Repacking::value_bits, and their rows
// hold either the even or the odd pixels.
struct RgbRow {
  static constexpr int fraction_bits = 5;

  enum class Chroma {
    shared,   // Both pixels take `own`.
    halfway,  // The even pixel takes `own`, and the odd one the mean of `before` and `after`.
    quarter,  // Each takes three parts of `own`, and one of `before` or of `after`.
  };
  struct ChromaRows {
    const std::int16_t* before;
    const std::int16_t* own;
    const std::int16_t* after;
  };

  const std::uint8_t* luma_bytes;  // If null, `luma` holds values.
  // If not null, `luma_bytes` is a row of packed 4:2:2. This shuffles a block of it to its eight
  // lumas and four pairs of chroma, which stand in for `chroma` if that is `shared`. Only for
  // pixels of four bytes.
  const std::uint8_t* unpacking;
  std::array<const std::int16_t*, 2> luma;
  Chroma kind;
  // Those of a pixel's first and last colour. The middle one draws on both.
  std::array<ChromaRows, 2> chroma;
  const std::uint8_t* alpha;                // Scratch, or null for opaque.
  std::uint16_t luma_gain;                  // Of 2^16, for a value of 16 bits.
  std::array<std::int16_t, 2> outer_gains;  // Of 2^15.
  std::array<std::int16_t, 2> middle_gains;
  std::array<std::int16_t, 3> offsets;
  int pixel_bytes;
  bool alpha_first;
  int pixels;
  std::uint8_t* target;
};

// The two source pixels, of four bytes each, that each pixel of a row is blended from.
struct PixelPairs {
  static constexpr int most_lanes = 8;  // The last entry of each table is repeated to a multiple.

  // A GatherView of one part or two. Two of its vectors give a vector of pixels: each block's first
  // two pixels, and then its last two. A pixel has channels 0 and 1 of the left and of the right,
  // and then the same of channels 2 and 3.
  const std::int32_t* windows;
  const std::uint8_t* shuffles;
  int parts;
  const std::uint32_t* weights;  // Of 2^15: the left pixel's, then the right one's.
  int pixels;
  std::array<int, 4> channel_of;  // For each byte of a target pixel.
  std::uint32_t opaque_bits;
};

struct WeightedRow {
  std::array<const std::uint8_t*, 2> sources;
  std::array<const std::uint8_t*, 2> upcoming;  // To bring into the cache.
  std::array<std::uint16_t, 2> weights;         // Of 2^16 - 1.
  float floor;                                  // With less alpha, a pixel is not weighted.
  std::uint8_t* target;
};

// From a sample to minus its light, in words whose products are rounded to 15 bits: with x for the
// raised sample and t = max(x - knee, 0), it is x * slope + t * (terms[0] + t * (terms[1] + ...)).
struct Decoding {
  static constexpr int raise = 7;
  static constexpr int white = 28672;  // Leaves the polynomial's sums some room.

  std::int16_t knee;
  std::int16_t slope;
  std::array<std::int16_t, 4> terms;
};

// Light below `knee` is multiplied by `slope`. Otherwise its fourth root goes through a polynomial.
struct Encoding {
  float knee;
  float slope;
  std::array<float, 4> terms;  // The constant first.
};

struct LightRow {
  std::array<const float*, 2> sources;
  std::array<const std::uint8_t*, 2> upcoming;  // Source rows, to bring into the cache.
  float weight;                                 // Of the second.
  std::uint8_t* target;
};

// Null where there are no vectors.
struct ConversionKernels {
  int vector_bytes = 0;

  // Returns the AND of every four bytes that `pairs` made, before `set`.
  using RepackLoop = std::uint32_t (*)(const Repacking&, const RepackedRow&);

  // The loop for these tables, and for one source row or two.
  RepackLoop (*repack_loop)(const Repacking&, int rows) = nullptr;
  void (*unpack_fields)(const PixelFields&, const std::uint8_t*, PixelFields::Rows) = nullptr;
  void (*pack_fields)(const PixelFields&, std::uint8_t*, PixelFields::Rows) = nullptr;
  void (*sum_pixels)(const PixelSums&, const PixelSumRow&) = nullptr;
  void (*to_rgb)(const RgbRow&) = nullptr;

  // The next two are for one part and for two.
  // Returns whether every pixel is so nearly opaque that other rounding could make it so.
  std::array<bool (*)(const PixelPairs&, const WeightedRow&), 2> weigh_pairs{};
  // Across one source row, into four floats for each pixel, in an order of its own.
  std::array<void (*)(const PixelPairs&, const Decoding&, const std::uint8_t* source, float* light),
             2>
      decode_pairs{};
  // Returns the AND of the pixels, before `opaque_bits`.
  std::uint32_t (*encode_pixels)(const PixelPairs&, const Encoding&, const LightRow&) = nullptr;
};

}  // namespace zescale::cpu
