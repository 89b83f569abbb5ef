#include "tests/load/source.hpp"

#include <gst/base/gstpushsrc.h>
#include <gst/video/video.h>

namespace zescale::test {
namespace {

struct Source {
  GstPushSrc parent;
  GstCaps* caps;  // Under the object lock.
  std::uint64_t next;
};

GstBaseSrcClass* base_class = nullptr;

Source& source_of(gpointer object) { return *static_cast<Source*>(object); }

GstCaps* get_caps(GstBaseSrc* base, GstCaps* /*filter*/) {
  GST_OBJECT_LOCK(base);
  GstCaps* caps = gst_caps_ref(source_of(base).caps);
  GST_OBJECT_UNLOCK(base);
  return caps;
}

gboolean decide_allocation(GstBaseSrc* base, GstQuery* query) {
  if (gst_query_get_n_allocation_pools(query) == 0) {
    GstCaps* caps = nullptr;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, nullptr);
    gst_video_info_from_caps(&info, caps);
    gst_query_add_allocation_pool(query, nullptr, info.size, 0, 0);
  }
  return base_class->decide_allocation(base, query);
}

gboolean seek(GstBaseSrc* base, GstSegment* segment) {
  segment->time = segment->start;
  source_of(base).next = segment->position / frame_duration;
  return TRUE;
}

GstFlowReturn fill(GstPushSrc* base, GstBuffer* buffer) {
  const std::uint64_t number = source_of(base).next++;
  gst_buffer_memset(buffer, 0, shade_of(number), gst_buffer_get_size(buffer));
  buffer->pts = number * frame_duration;
  buffer->duration = frame_duration;
  return GST_FLOW_OK;
}

void init_source_class(gpointer type_class, gpointer /*data*/) {
  base_class = GST_BASE_SRC_CLASS(g_type_class_peek_parent(type_class));
  G_OBJECT_CLASS(type_class)->finalize = [](GObject* object) {
    gst_clear_caps(&source_of(object).caps);
    G_OBJECT_CLASS(base_class)->finalize(object);
  };
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(type_class),
      gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
  GstBaseSrcClass* source_class = GST_BASE_SRC_CLASS(type_class);
  source_class->get_caps = get_caps;
  source_class->decide_allocation = decide_allocation;
  source_class->is_seekable = [](GstBaseSrc*) -> gboolean { return TRUE; };
  source_class->do_seek = seek;
  GST_PUSH_SRC_CLASS(type_class)->fill = fill;
}

}  // namespace

GstElement* make_source() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_PUSH_SRC, "ZeShadeSource", sizeof(GstPushSrcClass),
                                    init_source_class, sizeof(Source), nullptr, GTypeFlags{});
  GstBaseSrc* source = GST_BASE_SRC(g_object_new(type, nullptr));
  gst_base_src_set_format(source, GST_FORMAT_TIME);
  return GST_ELEMENT(source);
}

void set_source_caps(GstElement* source, GstCaps* caps) {
  GST_OBJECT_LOCK(source);
  gst_caps_replace(&source_of(source).caps, caps);
  GST_OBJECT_UNLOCK(source);
  gst_pad_mark_reconfigure(GST_BASE_SRC_PAD(source));
}

}  // namespace zescale::test
