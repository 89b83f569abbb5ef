#include "tests/gst/branch.hpp"

#include <utility>

namespace zescale::test {
namespace {

Branch& branch_of(GstPad* sink) { return *static_cast<Branch*>(gst_pad_get_element_private(sink)); }

}  // namespace

Branch::Branch(const Rig& rig, const std::string& properties, const std::string& downstream)
    : rig_(rig),
      pad_(gst_element_request_pad_simple(rig.element(), "src_%u")),
      sink_(GST_PAD(gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK)))),
      accepted_(parse_caps(downstream)) {
  EXPECT(pad_);
  set_properties(pad(), properties);
  gst_pad_set_element_private(sink(), this);
  gst_pad_set_chain_function(sink(), [](GstPad* sink, GstObject*, GstBuffer* buffer) {
    Branch& branch = branch_of(sink);
    const std::lock_guard lock(branch.mutex_);
    branch.seen_ += std::to_string(static_cast<gint64>(buffer->offset)) + " ";
    branch.frames_.emplace_back(Owned<GstBuffer>(buffer),
                                Owned<GstCaps>(gst_pad_get_current_caps(sink)));
    return branch.flow.load();
  });
  gst_pad_set_event_function(sink(), [](GstPad* sink, GstObject*, GstEvent* event) -> gboolean {
    Branch& branch = branch_of(sink);
    const std::lock_guard lock(branch.mutex_);
    branch.seen_ += GST_EVENT_TYPE_NAME(event) + std::string(" ");
    gst_event_unref(event);
    return TRUE;
  });
  gst_pad_set_query_function(sink(), [](GstPad* sink, GstObject*, GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return gst_pad_query_default(sink, nullptr, query);
    Branch& branch = branch_of(sink);
    const std::lock_guard lock(branch.mutex_);
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    const Owned<GstCaps> answer(
        gst_caps_intersect(branch.accepted_.get(), filter != nullptr ? filter : GST_CAPS_ANY));
    gst_query_set_caps_result(query, answer.get());
    return TRUE;
  });
  gst_pad_set_active(sink(), TRUE);
  link();
}

Branch::~Branch() {
  gst_element_release_request_pad(rig_.element(), pad());
  gst_pad_set_active(sink(), FALSE);  // Waits for a frame that is on its way in.
}

void Branch::accept(const std::string& downstream) {
  {
    const std::lock_guard lock(mutex_);
    accepted_ = parse_caps(downstream);
  }
  gst_pad_push_event(sink(), gst_event_new_reconfigure());
}

Frame Branch::pull(Where where) {
  rig_.drain();
  const std::lock_guard lock(mutex_);
  if (frames_.empty()) expect(false, "no frame came; " + rig_.error(), where);
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  return frame;
}

std::string Branch::seen() {
  rig_.drain();
  const std::lock_guard lock(mutex_);
  return std::exchange(seen_, {});
}

}  // namespace zescale::test
