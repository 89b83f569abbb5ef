// The names that users' programs depend on, and the manual's table of them.

#include <algorithm>
#include <vector>

#include "tests/gst/rig.hpp"

namespace zescale::test {
namespace {

std::vector<std::string> lines_of(const char* path) {
  gchar* contents = nullptr;
  const std::string full = std::string(ZESCALE_SOURCE_DIR "/") + path;
  expect(g_file_get_contents(full.c_str(), &contents, nullptr, nullptr) != FALSE, full);
  gchar** parts = g_strsplit(take_string(contents).c_str(), "\n", -1);
  std::vector<std::string> lines;
  for (gchar** part = parts; *part != nullptr; ++part) {
    if (**part != '\0') lines.emplace_back(*part);
  }
  g_strfreev(parts);
  return lines;
}

std::vector<GParamSpec*> own_properties(GstElement* element) {
  guint count = 0;
  GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  std::vector<GParamSpec*> own(all, all + count);
  g_free(all);
  std::erase_if(own, [](const GParamSpec* spec) {
    return spec->owner_type == GST_TYPE_OBJECT || spec->name == std::string("qos");
  });
  std::ranges::sort(own, {}, [](const GParamSpec* spec) { return std::string(spec->name); });
  return own;
}

std::vector<GEnumValue> enum_values(GParamSpec* spec) {
  if (!G_IS_PARAM_SPEC_ENUM(spec)) return {};
  const GEnumClass* type = G_PARAM_SPEC_ENUM(spec)->enum_class;
  return {type->values, type->values + type->n_values};
}

std::string default_of(GParamSpec* spec) {
  if (G_IS_PARAM_SPEC_BOXED(spec)) return "read-only";
  const GValue* value = g_param_spec_get_default_value(spec);
  if (G_VALUE_HOLDS_UINT(value) && g_value_get_uint(value) > G_MAXINT) {
    return take_string(g_strdup_printf("0x%08x", g_value_get_uint(value)));
  }
  return take_string(gst_value_serialize(value));
}

std::string range_of(GParamSpec* spec) {
  const auto range = [](auto* typed) {
    return " " + std::to_string(typed->minimum) + ".." + std::to_string(typed->maximum);
  };
  if (G_IS_PARAM_SPEC_INT(spec)) return range(G_PARAM_SPEC_INT(spec));
  return G_IS_PARAM_SPEC_UINT(spec) ? range(G_PARAM_SPEC_UINT(spec)) : "";
}

void list_fields(const std::string& prefix, const GstStructure* fields,
                 std::vector<std::string>& lines) {
  for (int i = 0; i < gst_structure_n_fields(fields); ++i) {
    const char* name = gst_structure_nth_field_name(fields, i);
    lines.push_back(prefix + name + " " + g_type_name(gst_structure_get_field_type(fields, name)));
  }
}

ELEMENT_TEST(names_match_the_list, needs_cpu) {
  Rig rig("width=4");
  GstElementFactory* factory = gst_element_get_factory(rig.element());
  std::vector<std::string> lines{
      std::string("element ") + GST_OBJECT_NAME(factory) + " " + G_OBJECT_TYPE_NAME(rig.element()) +
      " " + gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS)};
  for (GParamSpec* spec : own_properties(rig.element())) {
    lines.push_back(std::string("property ") + spec->name + " " + g_type_name(spec->value_type) +
                    range_of(spec) + " " + default_of(spec) +
                    ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0 ? " playing" : "") +
                    ((spec->flags & GST_PARAM_CONTROLLABLE) != 0 ? " controllable" : ""));
    for (const GEnumValue& value : enum_values(spec)) {
      lines.push_back("  " + std::to_string(value.value) + " " + value.value_nick);
    }
  }
  const Frame frame = rig.run(Frame(video_caps("RGBA", 8, 8)));
  list_fields(
      "meta ZeScaleMeta ",
      gst_custom_meta_get_structure(gst_buffer_get_custom_meta(frame.buffer(), "ZeScaleMeta")),
      lines);
  GstStructure* stats = nullptr;
  g_object_get(rig.element(), "stats", &stats, nullptr);
  list_fields("stats ", Owned<GstStructure>(stats).get(), lines);

  const std::vector<std::string> listed = lines_of("tests/gst/zescale.names");
  for (std::size_t i = 0; i < std::min(lines.size(), listed.size()); ++i)
    expect_equal(lines[i], listed[i]);
  expect_equal(std::ssize(lines), std::ssize(listed), "lines");
}

ELEMENT_TEST(names_match_the_manual, needs_cpu) {
  std::vector<std::string> rows = lines_of("docs/zescale.md");
  rows.erase(rows.begin(), std::ranges::find(rows, "## Properties") + 1);
  rows.erase(std::ranges::find_if(rows, [](const std::string& line) { return line[0] == '#'; }),
             rows.end());
  std::erase_if(rows, [](const std::string& line) { return !line.starts_with("| `"); });

  const Rig rig;
  const std::vector<GParamSpec*> properties = own_properties(rig.element());
  for (GParamSpec* spec : properties) {
    const std::string start = std::string("| `") + spec->name + "` | " + default_of(spec) + " |";
    const auto row =
        std::ranges::find_if(rows, [&](const std::string& r) { return r.starts_with(start); });
    expect(row != rows.end(), "no row starts with " + start);
    for (const GEnumValue& value : enum_values(spec)) {
      expect(row->find(std::string("`") + value.value_nick + "`") != std::string::npos,
             value.value_nick);
    }
  }
  expect_equal(std::ssize(rows), std::ssize(properties), "rows");
}

ELEMENT_TEST(names_fit_and_add_borders_are_one_setting, needs_cpu) {
  const Rig rig("add-borders=false");
  int fit = 0;
  gboolean borders = FALSE;
  g_object_get(rig.element(), "fit", &fit, nullptr);
  expect_equal(fit, static_cast<int>(Fit::stretch));
  rig.set("fit=contain");
  g_object_get(rig.element(), "add-borders", &borders, nullptr);
  EXPECT(borders);
}

}  // namespace
}  // namespace zescale::test
