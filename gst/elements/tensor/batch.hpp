// One tensor while its items are made, and its ZeTensorMeta.
#pragma once

#include <memory>
#include <vector>

#include "gst/elements/tensor/tensor_shape.hpp"
#include "gst/memory/mapped_buffer.hpp"

namespace zescale::gst {

// Call it from plugin_init.
void register_tensor_meta();

// Where an item comes from, besides its frame.
struct ItemOrigin {
  int region_id = whole_frame_id;
  int source_id = 0;
  const char* stream_id = "";
};

// Of a stream-start event, as valid UTF-8.
std::string stream_id_of(GstEvent* event);

// An item's structure in the meta.
Owned<GstStructure> item_fields(GstBuffer* input, const Mapping& mapping, const ItemOrigin& origin);

// One input frame, for all the jobs and batches that hold its items.
struct FrameOrigin {
  Owned<GstPad> pad{};   // Null if the element has only one.
  bool dropped = false;  // It has been reported. For the thread that delivers.
};
using Origins = std::vector<std::shared_ptr<FrameOrigin>>;

// Any number of jobs may write it, each its own run of items.
class Batch {
 public:
  // `buffer` is writable, and has the bytes of `shape`.
  Batch(Owned<GstBuffer> buffer, const TensorShape& shape);

  [[nodiscard]] bool full() const { return count_ == shape_.batch; }
  // Records the next item, and extends the tensor's time to that of its frame.
  void add(Owned<GstStructure> fields, GstClockTime time, GstClockTime duration);
  void mark_discont() { discont_ = true; }

  // A target for `items`, the latest that were added, with no memory yet. The `last` target zeroes
  // what is left.
  [[nodiscard]] Target target(std::vector<Item> items, bool last) const;
  [[nodiscard]] int count() const { return count_; }
  // The planes of an item, in memory that is not lost. On the card, a job that is not the `last`
  // is ordered before the next. For one thread at a time.
  TargetFrame bind(int item, bool last = true);
  [[nodiscard]] bool began_on_card() const { return began_on_card_; }
  // The same on the host, where the whole tensor is from now on.
  TargetFrame map(int item);

  // The rest are for the thread that delivers.
  struct Written {
    int item = 0;  // In the order of add().
    int slot = 0;  // Where it lies, which is earlier if its job has dropped an item before it.
    std::shared_ptr<FrameOrigin> origin;
  };
  // A job has written these of its `given` items to `target`. Both return the frames of earlier
  // items that were lost with the batch's memory.
  [[nodiscard]] Origins note_written(const Target& target, std::vector<Written> items, int given);
  // In place of a last target.
  [[nodiscard]] Origins zero_rest();
  // False if a job has failed.
  [[nodiscard]] bool is_complete() const { return delivered_ == count_; }
  // Once the jobs are done. Lost items are left out, and it is null if no other remains.
  Owned<GstBuffer> finish();

 private:
  Origins note_memory(const HostBlock* block);
  void close_holes();

  TensorShape shape_;
  GstStructure* fields_;  // The meta's.
  MappedBuffer memory_;
  bool began_on_card_;
  int count_ = 0;
  bool discont_ = false;
  int delivered_ = 0;  // Items, lost ones too.
  std::vector<Written> written_;
  const HostBlock* written_to_ = nullptr;  // Only pinned memory is ever replaced.
};

}  // namespace zescale::gst
