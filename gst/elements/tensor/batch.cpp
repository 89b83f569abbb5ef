#include "gst/elements/tensor/batch.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>
#include <utility>

#include "gst/meta/scale_meta.hpp"

namespace zescale::gst {
namespace {

constexpr const char* meta_name = "ZeTensorMeta";

std::string item_name(int number) { return "item-" + std::to_string(number); }

void advance(TargetPlane& plane, std::size_t bytes) {
  if (const DeviceMemory* memory = plane.memory.device()) {
    DeviceMemory moved = *memory;
    moved.address += bytes;
    plane.memory = moved;
  } else {
    plane.data += bytes;
  }
}

// Jobs run on streams of their own. Those that write one allocation take turns through its stream
// or, if it has none, through CUDA's default one.
void order_with_other_jobs(TargetPlane& plane, bool last) {
  constexpr std::uintptr_t legacy_stream = 1;  // CU_STREAM_LEGACY
  if (plane.memory.device() == nullptr) return;
  DeviceMemory memory = *plane.memory.device();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver defines it so.
  if (memory.wait == nullptr) memory.wait = reinterpret_cast<StreamFence>(legacy_stream);
  if (!last) memory.signal = memory.wait;
  plane.memory = memory;
}

}  // namespace

void register_tensor_meta() {
  static std::array<const gchar*, 1> no_tags{nullptr};
  if (gst_meta_get_info(meta_name) != nullptr) return;
  gst_meta_register_custom(meta_name, no_tags.data(), nullptr, nullptr, nullptr);
}

std::string stream_id_of(GstEvent* event) {
  const gchar* id = nullptr;
  gst_event_parse_stream_start(event, &id);
  return id != nullptr ? take_string(g_utf8_make_valid(id, -1)) : "";
}

Owned<GstStructure> item_fields(GstBuffer* input, const Mapping& mapping,
                                const ItemOrigin& origin) {
  Owned<GstStructure> item(gst_structure_new("item", "pts", G_TYPE_UINT64, input->pts,      //
                                             "region-id", G_TYPE_INT, origin.region_id,     //
                                             "source-id", G_TYPE_INT, origin.source_id,     //
                                             "stream-id", G_TYPE_STRING, origin.stream_id,  //
                                             nullptr));
  write_fields(scale_meta_for(mapping, input), item.get());
  return item;
}

Batch::Batch(Owned<GstBuffer> buffer, const TensorShape& shape)
    : shape_(shape),
      fields_(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer.get(), meta_name))),
      memory_(std::move(buffer), GST_MAP_WRITE),
      began_on_card_(memory_.planes()[0].memory.device() != nullptr) {}

void Batch::add(Owned<GstStructure> fields, GstClockTime time, GstClockTime duration) {
  const std::string name = item_name(count_);
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), fields.release());
  gst_structure_set(fields_, "count", G_TYPE_INT, ++count_, nullptr);
  gst_structure_take_value(fields_, name.c_str(), &value);

  GstBuffer* tensor = memory_.buffer();
  if (count_ == 1) {
    tensor->pts = time;
    tensor->duration = duration;
  } else if (GST_BUFFER_PTS_IS_VALID(tensor) && GST_CLOCK_TIME_IS_VALID(time) &&
             GST_CLOCK_TIME_IS_VALID(duration) && time >= tensor->pts) {
    tensor->duration = time + duration - tensor->pts;
  } else {
    tensor->duration = GST_CLOCK_TIME_NONE;
  }
}

Target Batch::target(std::vector<Item> items, bool last) const {
  Target target;
  target.pictures = static_cast<int>(items.size()) + (last ? shape_.batch - count_ : 0);
  target.picture_stride = static_cast<std::ptrdiff_t>(shape_.item_bytes());
  target.items = std::move(items);
  return target;
}

TargetFrame Batch::bind(int item, bool last) {
  memory_.replace_lost_memory();
  const Format format = shape_.item().format;
  TargetFrame frame;
  TargetPlane plane = memory_.planes()[0];
  if (item > 0 || !last) order_with_other_jobs(plane, last);
  advance(plane, item * shape_.item_bytes());
  for (int p = 0; p < format.planes(); ++p) {
    plane.stride = static_cast<std::ptrdiff_t>(format.row_bytes(p, shape_.size.width));
    frame[p] = plane;
    advance(plane, plane.stride * shape_.size.height);
  }
  return frame;
}

TargetFrame Batch::map(int item) {
  memory_.download();
  return bind(item);
}

Origins Batch::note_memory(const HostBlock* block) {
  Origins lost;
  if (std::exchange(written_to_, block) == block) return lost;
  for (Written& item : std::exchange(written_, {})) lost.push_back(std::move(item.origin));
  return lost;
}

Origins Batch::note_written(const Target& target, std::vector<Written> items, int given) {
  Origins lost = note_memory(target.frame[0].memory.block());
  std::ranges::move(items, std::back_inserter(written_));
  delivered_ += given;
  return lost;
}

Origins Batch::zero_rest() {
  const std::size_t bytes = shape_.item_bytes();
  std::memset(map(count_)[0].data, 0, (shape_.batch - count_) * bytes);
  return note_memory(memory_.planes()[0].memory.block());
}

// An item's number in the meta is its place in the tensor, so both are moved up.
void Batch::close_holes() {
  memory_.download();
  std::uint8_t* data = memory_.planes()[0].data;
  const std::size_t bytes = shape_.item_bytes();
  int kept = 0;
  for (const Written& each : written_) {
    std::memmove(data + kept * bytes, data + each.slot * bytes, bytes);
    if (each.item != kept) {
      gst_structure_set_value(fields_, item_name(kept).c_str(),
                              gst_structure_get_value(fields_, item_name(each.item).c_str()));
    }
    ++kept;
  }
  std::memset(data + kept * bytes, 0, (count_ - kept) * bytes);
  while (count_ > kept) gst_structure_remove_field(fields_, item_name(--count_).c_str());
  gst_structure_set(fields_, "count", G_TYPE_INT, count_, nullptr);
}

Owned<GstBuffer> Batch::finish() {
  if (written_.empty()) return nullptr;
  if (std::ssize(written_) < count_) close_holes();
  if (discont_) GST_BUFFER_FLAG_SET(memory_.buffer(), GST_BUFFER_FLAG_DISCONT);
  return memory_.release();
}

}  // namespace zescale::gst
