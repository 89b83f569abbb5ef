#include "api/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace zescale::api {
namespace {

using Kind = Setting::Kind;

constexpr int largest = std::numeric_limits<int>::max();

// All of the text but for spaces around it, whatever the locale.
template <typename Number, typename... Base>
std::optional<Number> parse(std::string_view text, Base... base) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value, base...);
  return failure == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

template <typename Number, typename... Base>
std::string print(Number value, Base... base) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, base...).ptr};
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  return hex ? parse<std::int64_t>(text.substr(2), 16) : parse<std::int64_t>(text, 10);
}

std::optional<bool> parse_flag(std::string_view text) {
  std::string word(text);
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  if (word == "true" || word == "yes" || word == "t" || word == "1") return true;
  if (word == "false" || word == "no" || word == "f" || word == "0") return false;
  return std::nullopt;
}

// `read` makes an optional value of text, and `write` text of a value.
template <typename Member, typename Read, typename Write>
Setting setting(const char* name, Kind kind, Member member, const char* meaning, std::string values,
                const Read& read, const Write& write) {
  return {name,
          kind,
          meaning,
          std::move(values),
          [member, read = std::decay_t<Read>(read)](Settings& settings, std::string_view text) {
            auto value = read(text);
            auto& field = settings.*member;
            if (value) field = static_cast<std::remove_reference_t<decltype(field)>>(*value);
            return value.has_value();
          },
          [member, write = std::decay_t<Write>(write)](const Settings& settings) -> std::string {
            return write(settings.*member);
          }};
}

auto integer_within(std::int64_t least, std::int64_t most) {
  return [=](std::string_view text) {
    const auto value = parse_integer(text);
    return value && *value >= least && *value <= most ? value : std::nullopt;
  };
}

Setting integer(const char* name, int Settings::*member, const char* meaning, int least = 0,
                int most = largest) {
  return setting(name, Kind::integer, member, meaning,
                 "an integer from " + print(least) + (most == largest ? "" : " to " + print(most)),
                 integer_within(least, most), print<int>);
}

Setting share(const char* name, double Settings::*member, const char* meaning, int most = 1) {
  const auto read = [most](std::string_view text) {
    const auto value = parse<double>(text);
    return value && *value >= 0 && *value <= most ? value : std::nullopt;
  };
  return setting(name, Kind::number, member, meaning, "a number from 0 to " + print(most), read,
                 print<double>);
}

const char* flag_text(bool value) { return value ? "true" : "false"; }

Setting flag(const char* name, bool Settings::*member, const char* meaning) {
  return setting(name, Kind::flag, member, meaning, "true or false", parse_flag, flag_text);
}

// `nicks` are by number, and null where a number has none. A number is taken for its nick.
template <typename Enum, typename Owner>
Setting choice(const char* name, Enum Owner::*member, const char* meaning,
               const std::vector<const char*>& nicks) {
  std::string values;
  for (const char* const& nick : nicks) {
    if (nick == nullptr) continue;
    values.append(values.empty() ? "" : &nick == &nicks.back() ? " or " : ", ").append(nick);
  }
  const auto read = [nicks](std::string_view text) -> std::optional<std::size_t> {
    for (std::size_t i = 0; i < nicks.size(); ++i) {
      if (nicks[i] != nullptr && (text == nicks[i] || text == print(i))) return i;
    }
    return std::nullopt;
  };
  return setting(name, Kind::choice, member, meaning, values, read,
                 [nicks](Enum value) { return nicks[static_cast<std::size_t>(value)]; });
}

// One, or one for each channel, none of them nearer to 0 than `least`.
Setting numbers(const char* name, std::vector<double> Settings::*member, const char* meaning,
                const char* values, double least) {
  const auto read = [least](std::string_view text) -> std::optional<std::vector<double>> {
    std::vector<double> all;
    for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
      comma = text.find(',');
      const double value = parse<double>(text.substr(0, comma)).value_or(NAN);
      if (!(std::abs(value) >= least && std::abs(value) <= std::numeric_limits<float>::max())) {
        return std::nullopt;
      }
      all.push_back(value);
    }
    return all.size() == 1 || all.size() == colour_channel_count ? std::optional(all)
                                                                 : std::nullopt;
  };
  const auto write = [](const std::vector<double>& all) {
    std::string text;
    for (const double value : all) text.append(text.empty() ? "" : ",").append(print(value));
    return text;
  };
  return setting(name, Kind::numbers, member, meaning, values, read, write);
}

Setting for_tensors(Setting setting) {
  setting.tensor_only = true;
  return setting;
}

std::vector<const char*> method_nicks() {
  std::vector<const char*> nicks;
  for (int i = 0; i <= static_cast<int>(Method::area); ++i) {
    nicks.push_back(method_name(static_cast<Method>(i)));
  }
  return nicks;
}

std::vector<Setting> make_settings() {
  using S = Settings;
  const auto read_borders = [](std::string_view text) -> std::optional<Fit> {
    const auto value = parse_flag(text);
    return value ? std::optional(*value ? Fit::contain : Fit::stretch) : std::nullopt;
  };
  const auto read_peak = [](std::string_view text) {
    return parse_integer(text) == 0 ? 0 : integer_within(least_hdr_peak, most_hdr_peak)(text);
  };
  return {
      integer("width", &S::width, "Output width (0 = follow the picture's shape)"),
      integer("height", &S::height, "Output height (0 = follow the picture's shape)"),
      integer("max-size", &S::max_size, "Cap on the longest side; never enlarges (0 = no cap)"),
      integer("max-width", &S::max_width, "Cap on the width; never enlarges (0 = no cap)"),
      integer("max-height", &S::max_height, "Cap on the height; never enlarges (0 = no cap)"),
      integer("short-side", &S::short_side,
              "The shorter side; with width and height, that picture is cropped to them"),
      flag("upscale", &S::upscale, "Allow the picture to be enlarged"),
      integer("size-multiple", &S::size_multiple,
              "Sides that no setting fixes become multiples of this", 1),
      choice("fit", &S::fit, "What to do when the picture and the output differ in shape",
             {"contain", "cover", "stretch"}),
      setting("add-borders", Kind::flag, &S::fit,
              "Another name for fit: true is contain, false is stretch", "true or false",
              read_borders, [](Fit fit) { return flag_text(fit == Fit::contain); }),
      share("align-x", &S::align_x,
            "Where borders leave the picture, and cover cuts it: 0 is left"),
      share("align-y", &S::align_y, "Where borders leave the picture, and cover cuts it: 0 is top"),
      setting("border-color", Kind::integer, &S::border_color, "Color of the borders",
              "a color as 0xAARRGGBB", integer_within(0, std::numeric_limits<std::uint32_t>::max()),
              [](std::uint32_t colour) { return "0x" + print(colour, 16); }),
      integer("crop-left", &S::crop_left, "Source pixels to drop at the left"),
      integer("crop-right", &S::crop_right, "Source pixels to drop at the right"),
      integer("crop-top", &S::crop_top, "Source pixels to drop at the top"),
      integer("crop-bottom", &S::crop_bottom, "Source pixels to drop at the bottom"),
      choice("video-direction", &S::direction, "Rotation or flip",
             {"identity", "90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll", "auto"}),
      choice("method", &S::method, "Resampling filter", method_nicks()),
      integer("envelope", &S::envelope, "Lobes of the lanczos and sinc methods", 1, max_envelope),
      choice("post-filter", &S::post_filter, "Filter to run over the scaled picture",
             {"none", "box"}),
      flag("alpha-weighted", &S::alpha_weighted, "Transparent pixels do not bleed"),
      flag("gamma-decode", &S::gamma_decode, "Scale in linear light"),
      choice("dither", &S::dither, "Dither to apply when the output has fewer bits than the input",
             {"none", nullptr, nullptr, nullptr, "bayer"}),
      choice("gamma-mode", &S::gamma_mode, "When to convert the transfer function",
             {"none", "remap", "auto"}),
      choice("primaries-mode", &S::primaries_mode, "When to convert the color primaries",
             {"none", "merge-only", "fast", "auto"}),
      choice("tone-map", &S::tone_map, "What becomes of light that the output cannot hold",
             {"bt2390", "clip"}),
      setting("hdr-peak", Kind::integer, &S::hdr_peak,
              "The source's peak in cd/m2 (0 = PQ's metadata or 1000; 400 for HLG to SDR)",
              "0, or an integer from " + print(least_hdr_peak) + " to " + print(most_hdr_peak),
              read_peak, print<int>),
      choice("backend", &S::backend,
             "What does the work; one that is asked for by name never falls back",
             {"auto", "level-zero", "opencl", "cpu", "cuda"}),
      integer("device", &S::device, "Index of the device, as zescale-info lists them"),
      integer("n-threads", &S::threads, "Most CPU threads to use (0 = automatic)"),
      for_tensors(
          choice("layout", &S::layout, "Order of the tensor's dimensions", {"nchw", "nhwc"})),
      for_tensors(choice("type", &S::type, "Type of the tensor's values",
                         {"float32", "float16", "uint8", "int8"})),
      for_tensors(choice("channels", &S::channels, "The color channels, and their order",
                         {"rgb", "bgr", "gray"})),
      for_tensors(numbers("mean", &S::mean, "What to subtract from values that run from 0 to 1",
                          "one number or three, like 0.485,0.456,0.406", 0)),
      for_tensors(numbers("std", &S::deviation, "What to divide by after subtracting the mean",
                          "one number or three, none of them 0, like 0.229,0.224,0.225",
                          std::numeric_limits<float>::min())),
      for_tensors(share("region-margin", &S::region_margin,
                        "Grows each region on every side by this share of its size", 100)),
  };
}

// Short enough to leave room in a message for what follows it.
std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 100;
  return std::string("\"").append(text.substr(0, longest)).append("\"");
}

}  // namespace

void Setting::set(Settings& settings, std::string_view value) const {
  if (!parse(settings, value)) {
    throw BadValue(std::string(name) + " must be " + values + ", not " + quoted(value));
  }
}

std::span<const Setting> all_settings() {
  // Never destroyed: other threads may still be scaling while the process exits.
  static const auto* const settings = new std::vector<Setting>(make_settings());
  return *settings;
}

std::span<const Setting> tile_settings() {
  using S = Settings;
  static const auto* const settings = new std::vector{
      choice("source", &S::source, "What becomes an item", {"frames", "regions", "tiles"}),
      integer("tile-width", &S::tile_width, "Width of a tile in source pixels (0 = the tensor's)"),
      integer("tile-height", &S::tile_height,
              "Height of a tile in source pixels (0 = the tensor's)"),
      share("tile-overlap", &S::tile_overlap, "The share of a tile that the next one covers too"),
      flag("tile-whole", &S::tile_whole, "Add the whole picture after its tiles")};
  return *settings;
}

const Setting& find_setting(std::string_view name) {
  const auto same = [](char given, char own) { return (given == '_' ? '-' : given) == own; };
  for (const Setting& setting : all_settings()) {
    if (std::ranges::equal(name, std::string_view(setting.name), same)) return setting;
  }
  std::string names;
  for (const Setting& setting : all_settings()) {
    names.append(names.empty() ? "" : ", ").append(setting.name);
  }
  throw UnknownSetting("there is no setting " + quoted(name) + ": they are " + names);
}

}  // namespace zescale::api
