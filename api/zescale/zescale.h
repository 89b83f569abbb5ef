/* libzescale: the pixels of the zescale and zetensor elements, with no GStreamer.
 *
 *   zescale_error error;
 *   zescale_scaler* scaler = zescale_new();
 *   zescale_frame in = ZESCALE_FRAME_INIT, out = ZESCALE_FRAME_INIT;
 *   ...give `in` a format, a size, data and strides...
 *   zescale_set(scaler, "width", "512", &error);
 *   zescale_describe_output(scaler, &in, &out, &error);
 *   ...give `out` data and strides...
 *   zescale_scale(scaler, &in, &out, &error);
 *   zescale_free(scaler);
 *
 * Any threads may call any functions at once, on one scaler too, but for zescale_free(). None ends
 * the process or prints, and none keeps a pointer that it was given. */
#ifndef ZESCALE_ZESCALE_H
#define ZESCALE_ZESCALE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Of the library that is loaded, such as "0.3.0". */
const char* zescale_version(void);

/* Errors. More codes may be added. */

typedef enum zescale_status {
  ZESCALE_OK = 0,
  ZESCALE_UNKNOWN_SETTING = 1, /* Nothing has that name. */
  ZESCALE_BAD_VALUE = 2,       /* The setting does not take that value, and keeps its own. */
  ZESCALE_INVALID = 3,         /* A frame is wrong, or settings contradict it or each other. */
  ZESCALE_UNAVAILABLE = 4,     /* The back end or device that was named is not there. */
  ZESCALE_UNSUPPORTED = 5,     /* It cannot do this job; another may. */
  ZESCALE_OUT_OF_MEMORY = 6,
  ZESCALE_FAILED = 7 /* The device or the system failed. */
} zescale_status;

/* Written by a call that fails, unless the pointer to it is null. */
typedef struct zescale_error {
  zescale_status status;
  char message[1020]; /* For the user: it names the cause. */
} zescale_error;

/* A scaler holds settings, and the plans of its latest calls, at most 16. */

typedef struct zescale_scaler zescale_scaler;

/* Null if there is no memory. */
zescale_scaler* zescale_new(void);
/* Takes null too. */
void zescale_free(zescale_scaler* scaler);

/* Settings are the elements' properties, with their names, defaults and values as text. */

typedef struct zescale_setting {
  const char* name;
  const char* values; /* In words: "contain, cover or stretch". */
  const char* default_value;
  const char* meaning;
  int tensor_only; /* Only zescale_tensor() reads it. */
} zescale_setting;

/* Counts from 0, and is null past the last. It lasts as long as the library. */
const zescale_setting* zescale_setting_at(size_t index);

zescale_status zescale_set(zescale_scaler* scaler, const char* name, const char* value,
                           zescale_error* error);

/* Writes a setting's value, cut to `size` bytes with its terminator. These tell of the latest call
 * that scaled, and are empty before the first:
 *   "stats.backend", "stats.device", "stats.kernels"   what ran
 *   "warnings"   a line for each, such as a GPU that `backend=auto` gave up in that call */
zescale_status zescale_get(zescale_scaler* scaler, const char* name, char* value, size_t size,
                           zescale_error* error);

/* Frames. In every field, 0 is the default. */

enum { ZESCALE_RANGE_LIMITED = 1, ZESCALE_RANGE_FULL = 2 };
enum {
  ZESCALE_CHROMA_CENTER = 1, /* JPEG */
  ZESCALE_CHROMA_LEFT = 2,   /* MPEG-2 */
  ZESCALE_CHROMA_TOP = 3,
  ZESCALE_CHROMA_TOP_LEFT = 4
};
enum { ZESCALE_MEMORY_HOST = 0, ZESCALE_MEMORY_CUDA = 1 };

typedef struct zescale_frame {
  size_t struct_size; /* Set by ZESCALE_FRAME_INIT, so that fields can be added at the end. */

  const char* format; /* A native format, under GStreamer's name: "RGB", "RGBA64_LE", "NV12". */
  int width;          /* Pixels are square, and frames progressive. */
  int height;

  /* The first three are code points of ITU-T H.273. By default an input is sRGB if it is RGB, and
   * otherwise what GStreamer assumes for its size; an output follows the input, as the element's.
   */
  int matrix;
  int transfer;
  int primaries;
  int range;       /* ZESCALE_RANGE_... */
  int chroma_site; /* ZESCALE_CHROMA_... */

  int memory;          /* ZESCALE_MEMORY_... */
  void* data[4];       /* The top row of each plane. An input is only read. */
  ptrdiff_t stride[4]; /* Bytes from one row to the next; may be negative. 0 is no padding. */

  /* For CUDA memory, whose `data` are device addresses, aligned to a sample. The CUcontext must
   * outlive the scaler; null is the primary context of the `device` setting. The frame is touched
   * only after all that the CUstream holds at the call; null is the legacy default stream. */
  void* cuda_context;
  void* cuda_stream;
} zescale_frame;

/* clang-format off */
#define ZESCALE_FRAME_INIT {sizeof(zescale_frame), 0, 0, 0, 0, 0, 0, 0, 0, 0, {0}, {0}, 0, 0}
/* clang-format on */

/* Fills in what `output` leaves at 0 of its format, size and colour, and scales nothing. The format
 * is by default the input's. Neither frame needs data. */
zescale_status zescale_describe_output(zescale_scaler* scaler, const zescale_frame* input,
                                       zescale_frame* output, zescale_error* error);

/* Returns when `output`, which must not overlap `input`, is written. If any setting of size is set,
 * it has the size that zescale_describe_output() gives; otherwise any, and `fit` applies. */
zescale_status zescale_scale(zescale_scaler* scaler, const zescale_frame* input,
                             const zescale_frame* output, zescale_error* error);

/* Tensors. */

typedef struct zescale_rect {
  int x, y, width, height;
} zescale_rect;

/* From an item's pixels to its input's: x' = xx x + xy y + x0, and y' = yx x + yy y + y0. */
typedef struct zescale_affine {
  double xx, xy, x0, yx, yy, y0;
} zescale_affine;

/* Makes an item of each of `count` regions of `input`, or with null `regions` and a `count` of 1,
 * of all of it. `items` has a size, as for zescale_scale(), and memory, in which they lie from
 * data[0] with no padding. It may come from zescale_describe_output(), but the settings give their
 * layout and type. `to_source` is null, or gets `count` entries. */
zescale_status zescale_tensor(zescale_scaler* scaler, const zescale_frame* input,
                              const zescale_rect* regions, size_t count, const zescale_frame* items,
                              zescale_affine* to_source, zescale_error* error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* ZESCALE_ZESCALE_H */
