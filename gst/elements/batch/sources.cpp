#include "gst/elements/batch/sources.hpp"

#include <algorithm>

namespace zescale::gst {
namespace {

// For an element that does not hold up the preroll itself, and so may never give a pad.
constexpr std::chrono::seconds longest_wait{2};

// `visit` must not throw.
template <typename Visit>
void for_each_sink_pad(GstElement* element, Visit visit) {
  const auto call = [](GstElement*, GstPad* pad, gpointer given) -> gboolean {
    (*static_cast<Visit*>(given))(pad);
    return TRUE;
  };
  gst_element_foreach_sink_pad(element, call, &visit);
}

// None if either is.
GstClockTime sum(GstClockTime a, GstClockTime b) {
  return a + std::min(b, GST_CLOCK_TIME_NONE - a);
}

bool adds_source_pads(GstElement* element) {
  for (const GList* each = gst_element_get_pad_template_list(element); each != nullptr;
       each = each->next) {
    const auto* pad_template = static_cast<const GstPadTemplate*>(each->data);
    if (pad_template->direction == GST_PAD_SRC && pad_template->presence == GST_PAD_SOMETIMES) {
      return true;
    }
  }
  return false;
}

// decodebin stays in READY until its pads are linked. decodebin3 and demuxers do not.
bool is_starting(GstElement* element, bool patient) {
  GST_OBJECT_LOCK(element);
  bool starting = GST_STATE(element) == GST_STATE_READY;
  if (patient && GST_STATE(element) == GST_STATE_PAUSED) {
    const GList* pad = element->srcpads;
    while (pad != nullptr && gst_pad_is_linked(GST_PAD(pad->data)) == FALSE) pad = pad->next;
    starting = pad == nullptr;
  }
  starting = starting && !GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_LOCKED_STATE);
  GST_OBJECT_UNLOCK(element);
  return starting && adds_source_pads(element);
}

}  // namespace

std::optional<Latency> upstream_latency(GstPad* pad) {
  const Owned<GstQuery> query(gst_query_new_latency());
  if (gst_pad_peer_query(pad, query.get()) == FALSE) return std::nullopt;
  Latency latency;
  gboolean live = FALSE;
  gst_query_parse_latency(query.get(), &live, &latency.least, &latency.most);
  latency.live = live != FALSE;
  return latency;
}

// No source waits out another's latency (see Timeline), so each needs room only beyond its own.
bool Sources::answer_latency(GstQuery* query, std::chrono::nanoseconds timeout,
                             NoteLatency note_latency) {
  bool live = false;
  GstClockTime least = 0;
  GstClockTime room = GST_CLOCK_TIME_NONE;
  bool answered = false;
  bool refused = false;
  for_each_sink_pad(element_, [&](GstPad* pad) {
    const std::optional<Latency> own = upstream_latency(pad);
    answered = answered || own;
    refused = refused || (!own && gst_pad_is_linked(pad) != FALSE);
    if (!own) return;
    const GstClockTime queued = note_latency(pad, *own);
    if (!own->live) return;
    live = true;
    least = std::max(least, own->least);
    if (GST_CLOCK_TIME_IS_VALID(own->most)) {
      room = std::min(room, sum(own->most - std::min(own->most, own->least), queued));
    }
  });
  GstClockTime extra = 0;
  GstClockTime least_upstream = 0;
  g_object_get(element_, "latency", &extra, "min-upstream-latency", &least_upstream, nullptr);
  least = std::max(least, least_upstream);
  allowed_ = live ? least + 1 : 0;
  least += extra + timeout.count();
  gst_query_set_latency(query, live ? TRUE : FALSE, least, sum(least, room));
  return answered || !refused;
}

GstClockTime Sources::longest_latency() const { return std::max<GstClockTime>(allowed_, 1) - 1; }

void Sources::note(const Latency& latency) {
  if (!latency.live || latency.least < allowed_) return;
  allowed_ = latency.least + 1;
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void Sources::reset() {
  allowed_ = 0;
  start_ = std::chrono::steady_clock::now();
}

bool Sources::answer_duration(GstQuery* query) const {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  if (format != GST_FORMAT_TIME) return false;
  // As an unsigned number, an unknown duration is the longest.
  std::optional<GstClockTime> longest;
  for_each_sink_pad(element_, [&](GstPad* pad) {
    if (gint64 own = 0; gst_pad_peer_query_duration(pad, format, &own) != FALSE) {
      longest = std::max(longest.value_or(0), static_cast<GstClockTime>(own));
    }
  });
  if (longest) gst_query_set_duration(query, format, static_cast<gint64>(*longest));
  return longest.has_value();
}

// A seek succeeds if any source takes it.
bool Sources::answer_seeking(GstQuery* query) const {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
  bool any = false;
  GstClockTime last = 0;
  for_each_sink_pad(element_, [&](GstPad* pad) {
    const Owned<GstQuery> own(gst_query_new_seeking(format));
    gboolean seekable = FALSE;
    gint64 end = 0;
    if (format != GST_FORMAT_TIME || gst_pad_peer_query(pad, own.get()) == FALSE) return;
    gst_query_parse_seeking(own.get(), nullptr, &seekable, nullptr, &end);
    if (seekable == FALSE) return;
    any = true;
    last = std::max(last, static_cast<GstClockTime>(end));
  });
  gst_query_set_seeking(query, format, any ? TRUE : FALSE, 0, any ? static_cast<gint64>(last) : -1);
  return true;
}

bool Sources::are_starting() const {
  const Owned<GstObject> parent(gst_object_get_parent(GST_OBJECT(element_)));
  if (!parent || !GST_IS_BIN(parent.get())) return false;
  const bool patient = std::chrono::steady_clock::now() < start_ + longest_wait;
  GstBin* bin = GST_BIN(parent.get());
  GST_OBJECT_LOCK(bin);
  bool starting = false;
  if (GST_STATE(bin) == GST_STATE_READY && GST_STATE_NEXT(bin) == GST_STATE_PAUSED) {
    for (const GList* child = bin->children; child != nullptr && !starting; child = child->next) {
      starting = is_starting(GST_ELEMENT(child->data), patient);
    }
  }
  GST_OBJECT_UNLOCK(bin);
  return starting;
}

}  // namespace zescale::gst
