#include "pipeline.hpp"

#include <algorithm>
#include <cstring>

namespace command {
namespace {

// GStreamer does not search a build folder, nor a prefix other than its own.
void start_gstreamer() {
  gst_init(nullptr, nullptr);
  g_autofree gchar* program = g_file_read_link("/proc/self/exe", nullptr);
  g_autofree gchar* folder = g_path_get_dirname(program != nullptr ? program : "/");
  for (const std::string& place : {std::string(folder) + "/../gst", {ZESCALE_PLUGIN_DIR}}) {
    if (has_element("zescale")) return;
    g_autoptr(GstPlugin) plugin =
        gst_plugin_load_file((place + "/libgstzescale.so").c_str(), nullptr);
  }
}

GstElement* make_element(const char* factory) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element != nullptr) return GST_ELEMENT(gst_object_ref_sink(element));
  throw std::runtime_error(std::string("GStreamer has no element '") + factory +
                           "'. Install its plugin, or add its folder to GST_PLUGIN_PATH.");
}

void apply(GstElement* scaler, const Setting& setting) {
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(scaler), setting.name.c_str());
  if (spec == nullptr) throw UsageError(setting.name + " cannot be set for a video.");
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  if (setting.value.empty() || !gst_value_deserialize(&value, setting.value.c_str()) ||
      g_param_value_validate(spec, &value)) {
    throw UsageError(setting.name + " cannot be " + display_name(setting.value) + ".");
  }
  g_object_set_property(G_OBJECT(scaler), spec->name, &value);
}

// The message for users, and the detail below its line of source code, if there is any.
std::string text_of(GstMessage* message) {
  g_autoptr(GError) error = nullptr;
  g_autofree gchar* debug = nullptr;
  const bool failed = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (failed ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &debug);
  const char* detail = debug != nullptr ? std::strchr(debug, '\n') : nullptr;
  std::string text = error->message;
  if (detail != nullptr && text != detail + 1) text.append(" (").append(detail + 1).append(")");
  return text;
}

bool is_stream_error(GstMessage* message, GstStreamError code) {
  g_autoptr(GError) error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  return g_error_matches(error, GST_STREAM_ERROR, code) != FALSE;
}

// Whether the element that sent it has this in its class, such as "Demux".
bool comes_from(GstMessage* message, const char* kind) {
  if (!GST_IS_ELEMENT(message->src)) return false;
  const char* kinds =
      gst_element_get_metadata(GST_ELEMENT(message->src), GST_ELEMENT_METADATA_KLASS);
  return kinds != nullptr && std::strstr(kinds, kind) != nullptr;
}

[[noreturn]] void throw_error(GstMessage* message) {
  if (is_stream_error(message, GST_STREAM_ERROR_TYPE_NOT_FOUND) ||
      is_stream_error(message, GST_STREAM_ERROR_WRONG_TYPE)) {
    throw std::runtime_error(
        "It is not a JPEG, PNG or WebP, nor another known picture or a video.");
  }
  if (comes_from(message, "Decoder/Audio")) {
    g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(message->src), "sink");
    throw TrackError(text_of(message), stream_id(pad));
  }
  // Demuxers and queues also report the flow that another element stopped them with. Of those that
  // refuse caps, the muxers give no message of their own.
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(message, &details);
  int flow = GST_FLOW_OK;
  if (details != nullptr) gst_structure_get_int(details, "flow-return", &flow);
  if (flow == GST_FLOW_NOT_NEGOTIATED || is_stream_error(message, GST_STREAM_ERROR_MUX)) {
    const char* id = details != nullptr ? gst_structure_get_string(details, "stream-id") : nullptr;
    throw TrackError(text_of(message), id != nullptr ? id : "");
  }
  const bool damaged = flow == GST_FLOW_OK && comes_from(message, "Demux");
  throw std::runtime_error((damaged ? "It may be damaged or cut short. " : "") + text_of(message));
}

void read_size(GstElement* element, const char* pad_name, int& width, int& height) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  if (caps == nullptr) return;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                    G_TYPE_INT, &height, nullptr);
}

Report read_report(GstElement* scaler) {
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(scaler, "stats", &stats, nullptr);
  const auto text = [&](const char* field) {
    const char* value = gst_structure_get_string(stats, field);
    return value != nullptr ? value : "";
  };
  Report report;
  report.backend = text("backend");
  report.device = text("device");
  report.kernels = text("kernels");
  gst_structure_get_uint64(stats, "frames", &report.frames);
  read_size(scaler, "sink", report.input_width, report.input_height);
  read_size(scaler, "src", report.output_width, report.output_height);
  return report;
}

gint64 convert_time(GstPad* pad, GstClockTime time,
                    decltype(&gst_segment_to_stream_time_full) convert) {
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
  const GstSegment* segment = nullptr;
  if (event != nullptr) gst_event_parse_segment(event, &segment);
  if (segment == nullptr || segment->format != GST_FORMAT_TIME) return -1;
  guint64 result = 0;
  return convert(segment, GST_FORMAT_TIME, time, &result) > 0 ? static_cast<gint64>(result) : -1;
}

}  // namespace

Pipeline::Pipeline(const Settings& defaults, const Task& task, Console& console)
    : console_(console) {
  start_gstreamer();
  watchdog_ = std::make_unique<Watchdog>(task.input_name());
  g_autoptr(GstElement) scaler = make_element("zescale");
  for (const Setting& setting : defaults) apply(scaler, setting);
  for (const Setting& setting : task.settings) apply(scaler, setting);
  pipeline_ = GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)));
  gst_bin_add(GST_BIN(pipeline_), scaler);
  scaler_ = scaler;
  g_autoptr(GstPad) output = gst_element_get_static_pad(scaler, "src");
  count_as_progress(output);
}

Pipeline::~Pipeline() {
  stop();
  gst_object_unref(pipeline_);
}

GstElement* Pipeline::add(const char* factory) {
  g_autoptr(GstElement) element = make_element(factory);
  gst_bin_add(GST_BIN(pipeline_), element);
  return element;
}

void Pipeline::link(std::initializer_list<GstElement*> chain) {
  for (const auto* element = chain.end() - 1; element != chain.begin(); --element) {
    if (!gst_element_link(element[-1], element[0])) {
      throw std::runtime_error(std::string(GST_ELEMENT_NAME(element[0])) + " cannot take what " +
                               GST_ELEMENT_NAME(element[-1]) + " gives.");
    }
  }
}

void Pipeline::count_as_progress(GstPad* pad) {
  watch_buffers(pad, [this](GstBuffer* /*buffer*/) { watchdog_->note_progress(); });
}

void Pipeline::preroll() { run(GST_STATE_PAUSED, GST_MESSAGE_ASYNC_DONE, {}); }

Report Pipeline::play(const std::function<gint64()>& duration) {
  run(GST_STATE_PLAYING, GST_MESSAGE_EOS, duration);
  Report report = read_report(scaler_);
  report.seconds = static_cast<double>(g_get_monotonic_time() - start_) / G_USEC_PER_SEC;
  return report;
}

void Pipeline::stop() { gst_element_set_state(pipeline_, GST_STATE_NULL); }

void Pipeline::finish() {
  gst_element_post_message(pipeline_, gst_message_new_eos(GST_OBJECT(pipeline_)));
}

void Pipeline::fail(const std::string& message) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, message.c_str());
  gst_element_post_message(pipeline_, gst_message_new_error(GST_OBJECT(pipeline_), error, nullptr));
}

void Pipeline::fail_track(const std::string& message, const std::string& stream_id) {
  g_autoptr(GError) error =
      g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_MUX, message.c_str());
  GstStructure* details =
      gst_structure_new("details", "stream-id", G_TYPE_STRING, stream_id.c_str(), nullptr);
  gst_element_post_message(pipeline_, gst_message_new_error_with_details(GST_OBJECT(pipeline_),
                                                                         error, nullptr, details));
}

gint64 Pipeline::duration() const {
  gint64 duration = -1;
  return gst_element_query_duration(scaler_, GST_FORMAT_TIME, &duration) ? duration : -1;
}

void Pipeline::run(GstState state, GstMessageType until, const std::function<gint64()>& duration) {
  if (gst_element_set_state(pipeline_, state) == GST_STATE_CHANGE_FAILURE) {
    fail("The pipeline did not start.");  // Behind the element's own error, if it posted one.
  }
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline_);
  const auto wanted = GstMessageType(until | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
  while (true) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus, 200 * GST_MSECOND, wanted);
    if (message == nullptr) {
      gint64 position = 0;
      if (duration && gst_element_query_position(scaler_, GST_FORMAT_TIME, &position) &&
          duration() > 0) {
        console_.progress(std::clamp(double(position) / double(duration()), 0.0, 1.0));
      }
    } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
      // decodebin's are about tracks that it cannot decode, which Decoder reports more plainly.
      if (!g_str_has_prefix(GST_MESSAGE_SRC_NAME(message), "decodebin")) {
        console_.warn(text_of(message));
      }
    } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
      throw_error(message);
    } else {
      return;
    }
  }
}

void add_probe(GstPad* pad, GstPadProbeType type, Probe probe) {
  gst_pad_add_probe(
      pad, type,
      [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
        return (*static_cast<Probe*>(data))(info);
      },
      new Probe(std::move(probe)), [](gpointer data) { delete static_cast<Probe*>(data); });
}

void edit_caps(GstPad* pad, std::function<void(GstCaps*)> edit) {
  add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [edit = std::move(edit)](GstPadProbeInfo* info) {
              if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
              g_autoptr(GstEvent) old = GST_PAD_PROBE_INFO_EVENT(info);
              GstCaps* old_caps = nullptr;
              gst_event_parse_caps(old, &old_caps);
              g_autoptr(GstCaps) caps = gst_caps_copy(old_caps);
              edit(caps);
              info->data = gst_event_new_caps(caps);
              return GST_PAD_PROBE_OK;
            });
}

void watch_buffers(GstPad* pad, std::function<void(GstBuffer*)> see, bool drop) {
  add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [see = std::move(see), drop](GstPadProbeInfo* info) {
    see(GST_PAD_PROBE_INFO_BUFFER(info));
    return drop ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  });
}

std::string stream_id(GstPad* pad) {
  g_autofree gchar* id = gst_pad_get_stream_id(pad);
  return id != nullptr ? id : "";
}

gint64 stream_time(GstPad* pad, GstClockTime time) {
  return convert_time(pad, time, gst_segment_to_stream_time_full);
}

gint64 running_time(GstPad* pad, GstClockTime time) {
  return convert_time(pad, time, gst_segment_to_running_time_full);
}

}  // namespace command
