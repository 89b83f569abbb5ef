// The properties that the elements and their pads share, and their values.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <initializer_list>
#include <mutex>

#include "core/plan.hpp"
#include "runtime/select.hpp"

namespace zescale::gst {

enum class PostFilter { none, box };
enum class Dither { none = GST_VIDEO_DITHER_NONE, bayer = GST_VIDEO_DITHER_BAYER };

struct Settings {
  // PropertyGroup::rendition
  int width = 0;
  int height = 0;
  int max_size = 0;
  Method method = Method::bilinear;
  Fit fit = Fit::contain;
  std::uint32_t border_color = 0xff000000;
  // PropertyGroup::geometry, with add-borders
  int crop_left = 0;
  int crop_right = 0;
  int crop_top = 0;
  int crop_bottom = 0;
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
  // PropertyGroup::filter
  int envelope = 3;
  PostFilter post_filter = PostFilter::none;
  bool alpha_weighted = true;
  bool gamma_decode = false;
  Dither dither = Dither::bayer;
  // PropertyGroup::backend, with stats
  BackendChoice backend = BackendChoice::automatic;
  unsigned device = 0;
  unsigned threads = 0;
  unsigned frames_in_flight = 0;

  bool operator==(const Settings&) const = default;
};

enum class PropertyGroup { rendition, geometry, filter, backend };

// The shared properties have ids below this one. The owner answers `stats` itself, and numbers its
// own properties after it.
inline constexpr guint stats_property_id = 64;

// For an element's class or a pad's. With `geometry`, the type must implement GstVideoDirection.
void install_properties(GObjectClass* object_class, std::initializer_list<PropertyGroup> groups);

// Whether a GstControlBinding drives one of the crop properties.
bool crop_is_controlled(GstObject* object);

// Sets the controlled properties to their values at the buffer's stream time.
void sync_controlled_properties(GstObject* object, const GstSegment& segment, GstBuffer* buffer);

// Written by the application's threads and read by the streaming thread, which sees the properties
// of one g_object_set() change together. It lives as long as its one owner.
class SettingsStore {
 public:
  // Both return false if `id` is not one of the shared properties.
  bool set(GObject* owner, guint id, const GValue* value);
  bool get(guint id, GValue* value) const;
  [[nodiscard]] Settings snapshot() const;
  // Called when the owner's notifications go out.
  void commit();

 private:
  mutable std::mutex mutex_;
  Settings settings_;
  Settings committed_;
};

}  // namespace zescale::gst
