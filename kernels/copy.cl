// Copies or flips a plane on any device, or just the ragged edge that block_copy.cl leaves.
#include "copy.h"

kernel void plain_copy(COPY_ARGUMENTS) {
  global const PlaneCopy* copy = AT(PlaneCopy, pass_at);
  const uint x = copy->blocked_bytes + get_global_id(0) * plain_copy_bytes;
  const uint y = get_global_id(1);
  const uint width = copy->row_bytes;
  if (x >= width || y >= copy->rows) return;
  global const uchar* from = source + source_row(copy, y, copy->mirror_y);
  global uchar* to = target + target_row(copy, y);
  const uint pixel = copy->pixel_bytes;
  const bool mirror = copy->mirror_x;

  if (x + plain_copy_bytes <= width && !(mirror && pixel == 3)) {
    const uint bytes = as_uint(vload4(0, from + (mirror ? width - plain_copy_bytes - x : x)));
    vstore4(as_uchar4(MASKED(copy, mirror ? reverse_pixels(bytes, pixel) : bytes)), 0, to + x);
    return;
  }
  for (uint i = x; i < min(x + plain_copy_bytes, width); ++i) {
    to[i] = from[mirror ? width - pixel - i + 2 * (i % pixel) : i] & copy->kept_bits;
  }
}
