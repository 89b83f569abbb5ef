// libzescale through its header alone. tests/python holds its pixels against the elements'.
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zescale/zescale.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Free {
  void operator()(zescale_scaler* scaler) const { zescale_free(scaler); }
};

struct Scaler {
  Scaler(std::initializer_list<std::pair<const char*, const char*>> settings) {
    for (const auto& [name, value] : settings) ok(zescale_set(get(), name, value, &error));
  }
  [[nodiscard]] zescale_scaler* get() const { return handle.get(); }
  void ok(zescale_status status) const {
    if (status != ZESCALE_OK) g_error("%s", error.message);
  }
  void refuses(zescale_status status, zescale_status wanted, const char* text) const {
    g_assert_cmpint(status, ==, wanted);
    g_assert_cmpint(error.status, ==, wanted);
    if (std::strstr(error.message, text) == nullptr) g_error("no '%s' in %s", text, error.message);
  }
  std::string value(const char* name) {
    std::array<char, 256> text{};
    ok(zescale_get(get(), name, text.data(), text.size(), &error));
    return text.data();
  }

  std::unique_ptr<zescale_scaler, Free> handle{zescale_new()};
  zescale_error error{};
};

// Of one byte for each pixel, with noise in it.
struct Gray {
  Gray(int width, int height) : bytes(static_cast<std::size_t>(width) * height) {
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = i * 2654435761U >> 13;
    frame.format = "GRAY8";
    frame.width = width;
    frame.height = height;
    frame.data[0] = bytes.data();
  }

  std::vector<std::uint8_t> bytes;
  zescale_frame frame = ZESCALE_FRAME_INIT;
};

std::vector<std::uint8_t> scaled(const Scaler& scaler, const Gray& input, int width, int height) {
  const Gray output(width, height);
  g_assert_cmpint(zescale_scale(scaler.get(), &input.frame, &output.frame, nullptr), ==,
                  ZESCALE_OK);
  return output.bytes;
}

void settings_are_text() {
  Scaler scaler{{"method", "lanczos"},      {"border_color", "0xff102030"}, {"upscale", "No"},
                {"mean", "0.5, 0.25,1e-1"}, {"add-borders", "false"},       {"hdr-peak", "100"},
                {"video-direction", "1"}};
  for (const auto& [name, value] : {std::pair{"method", "lanczos"},
                                    {"border-color", "0xff102030"},
                                    {"upscale", "false"},
                                    {"mean", "0.5,0.25,0.1"},
                                    {"fit", "stretch"},
                                    {"video-direction", "90r"}}) {
    g_assert_true(scaler.value(name) == value);
  }
  const auto set = [&](const char* name, const char* value) {
    return zescale_set(scaler.get(), name, value, &scaler.error);
  };
  scaler.refuses(set("widht", "1"), ZESCALE_UNKNOWN_SETTING, "\"widht\": they are width, height");
  scaler.refuses(set("fit", "fill"), ZESCALE_BAD_VALUE, "contain, cover or stretch, not \"fill\"");
  for (const auto& [name, value] : {std::pair{"width", "-1"},
                                    {"width", "2147483648"},
                                    {"width", ""},
                                    {"width", "5px"},
                                    {"align-x", "nan"},
                                    {"envelope", "6"},
                                    {"hdr-peak", "5"},
                                    {"hdr-peak", "99"},
                                    {"hdr-peak", "10001"},
                                    {"dither", "1"},
                                    {"std", "1,0,1"},
                                    {"mean", "1,2"},
                                    {"mean", "1,2,3,"},
                                    {"mean", "1,2,inf"}}) {
    const std::string before = scaler.value(name);
    scaler.refuses(set(name, value), ZESCALE_BAD_VALUE, name);
    g_assert_true(scaler.value(name) == before);
  }
  std::array<char, 5> text{'?', '?', '?', '?', '?'};
  scaler.ok(zescale_get(scaler.get(), "method", text.data(), 4, nullptr));
  g_assert_cmpmem(text.data(), 5, "lan\0?", 5);
}

void every_listed_setting_takes_its_default() {
  Scaler scaler{};
  std::size_t count = 0;
  for (; const zescale_setting* setting = zescale_setting_at(count); ++count) {
    g_assert_true(scaler.value(setting->name) == setting->default_value);
    scaler.ok(zescale_set(scaler.get(), setting->name, setting->default_value, &scaler.error));
  }
  g_assert_cmpuint(count, >, 30);
}

void the_output_is_described() {
  Scaler scaler{{"height", "100"}, {"video-direction", "90l"}};
  zescale_frame input = ZESCALE_FRAME_INIT;
  input.format = "P010_10LE";
  input.width = 1920;
  input.height = 1080;
  input.transfer = 16;
  zescale_frame output = ZESCALE_FRAME_INIT;
  scaler.ok(zescale_describe_output(scaler.get(), &input, &output, &scaler.error));
  g_assert_cmpstr(output.format, ==, "P010_10LE");
  g_assert_true(output.width == 56 && output.height == 100);
  g_assert_true(output.transfer == 16 && output.primaries == 9);
  g_assert_cmpint(output.chroma_site, ==, ZESCALE_CHROMA_TOP);
  g_assert_true(scaler.value("stats.backend").empty());
}

void rows_may_be_padded_or_upside_down() {
  Scaler scaler{{"backend", "cpu"}, {"method", "nearest-neighbour"}};
  std::array<std::uint8_t, 6> source{1, 2, 99, 3, 4, 99};
  Gray input(2, 2);
  input.frame.data[0] = &source[3];
  input.frame.stride[0] = -3;
  const std::vector<std::uint8_t> wanted{0, 3, 4, 0, 0, 1, 2, 0};
  g_assert_true(scaled(scaler, input, 4, 2) == wanted);
  g_assert_true(scaler.value("stats.backend") == "cpu" && scaler.value("warnings").empty());
  g_assert_false(scaler.value("stats.kernels").empty() || scaler.value("stats.device").empty());
}

void wrong_frames_are_refused() {
  Scaler scaler{{"width", "4"}};
  const Gray input(8, 8);
  const Gray output(4, 4);
  const auto refuses = [&](const char* text, void (*change)(zescale_frame&)) {
    zescale_frame frame = input.frame;
    change(frame);
    scaler.refuses(zescale_scale(scaler.get(), &frame, &output.frame, &scaler.error),
                   ZESCALE_INVALID, text);
  };
  refuses("ZESCALE_FRAME_INIT", [](zescale_frame& frame) { frame.struct_size = 0; });
  refuses("\"v210\" is not one of RGBA", [](zescale_frame& frame) { frame.format = "v210"; });
  refuses("no format", [](zescale_frame& frame) { frame.format = nullptr; });
  refuses("no data for plane 1", [](zescale_frame& frame) { frame.format = "NV12"; });
  refuses("stride of 7", [](zescale_frame& frame) { frame.stride[0] = 7; });
  refuses("address space", [](zescale_frame& frame) { frame.stride[0] = PTRDIFF_MIN; });
  refuses("address space", [](zescale_frame& frame) { frame.stride[0] = PTRDIFF_MAX; });
  refuses("address space", [](zescale_frame& frame) { frame.stride[0] = PTRDIFF_MAX / 16; });
  refuses("-8x8", [](zescale_frame& frame) { frame.width = -8; });
  refuses("ask for 4x2, but the output is 4x4", [](zescale_frame& frame) { frame.height = 4; });
  refuses("transfer=3", [](zescale_frame& frame) { frame.transfer = 3; });
  refuses("range=3", [](zescale_frame& frame) { frame.range = 3; });
  refuses("memory 7", [](zescale_frame& frame) { frame.memory = 7; });
  scaler.refuses(zescale_scale(nullptr, &input.frame, &output.frame, &scaler.error),
                 ZESCALE_INVALID, "scaler is null");
  scaler.refuses(zescale_scale(scaler.get(), &input.frame, nullptr, &scaler.error), ZESCALE_INVALID,
                 "output is null");
  Scaler absent{{"backend", "cpu"}, {"device", "9"}};
  absent.refuses(zescale_scale(absent.get(), &input.frame, &output.frame, &absent.error),
                 ZESCALE_UNAVAILABLE, "no cpu device 9");
}

void a_newer_frame_is_taken_unless_it_uses_what_is_new() {
  Scaler scaler{};
  const Gray input(8, 8);
  struct {
    zescale_frame frame;
    std::int64_t added;
  } newer{input.frame, 0};
  newer.frame.struct_size = sizeof newer;
  zescale_frame output = ZESCALE_FRAME_INIT;
  scaler.ok(zescale_describe_output(scaler.get(), &newer.frame, &output, &scaler.error));
  newer.added = 1;
  scaler.refuses(zescale_describe_output(scaler.get(), &newer.frame, &output, &scaler.error),
                 ZESCALE_INVALID, "newer libzescale");
}

void regions_become_items() {
  Scaler scaler{{"type", "uint8"}, {"layout", "nhwc"}, {"backend", "cpu"}};
  const Gray input(400, 2);
  std::vector<zescale_rect> regions(300);  // More than one job holds.
  for (int x = 0; x < std::ssize(regions); ++x) regions[x] = {x, 1, 1, 1};
  Gray items(3 * 300, 1);
  items.frame.width = 1;
  std::vector<zescale_affine> maps(regions.size());
  const auto run = [&] {
    return zescale_tensor(scaler.get(), &input.frame, regions.data(), regions.size(), &items.frame,
                          maps.data(), &scaler.error);
  };
  scaler.ok(run());
  for (std::size_t i = 0; i < regions.size(); ++i) {
    g_assert_cmpint(items.bytes[3 * i + 2], ==, input.bytes[400 + i]);
    g_assert_true(maps[i].x0 == static_cast<double>(i) && maps[i].y0 == 1 && maps[i].xx == 1);
  }
  regions[7].y = 2;
  scaler.refuses(run(), ZESCALE_INVALID, "1x1 at 7, 2 is empty or outside");
}

void a_tensor_takes_the_size_that_was_described() {
  Scaler scaler{{"width", "220"}, {"type", "uint8"}, {"channels", "gray"}, {"backend", "cpu"}};
  const std::vector<std::uint8_t> luma(std::size_t{1920} * 200, 235);
  const std::vector<std::uint8_t> chroma(luma.size() / 2, 128);
  Gray input(1920, 300);
  std::ranges::copy(chroma, std::ranges::copy(luma, input.bytes.begin()).out);
  input.frame.format = "NV12";
  input.frame.height = 200;
  input.frame.data[1] = &input.bytes[luma.size()];
  for (const auto& [format, height] : {std::pair<const char*, int>{nullptr, 22}, {"RGB", 23}}) {
    zescale_frame described = ZESCALE_FRAME_INIT;
    described.format = format;
    scaler.ok(zescale_describe_output(scaler.get(), &input.frame, &described, &scaler.error));
    g_assert_true(described.width == 220 && described.height == height);
    // The frame itself, and one that has only its size.
    for (const char* given : {described.format, static_cast<const char*>(nullptr)}) {
      Gray items(220, height);
      items.frame.format = given;
      scaler.ok(zescale_tensor(scaler.get(), &input.frame, nullptr, 1, &items.frame, nullptr,
                               &scaler.error));
      g_assert_cmpint(std::ranges::min(items.bytes), ==, 255);  // Rounding adds no border.
    }
  }
  const Gray wrong(220, 24);
  scaler.refuses(
      zescale_tensor(scaler.get(), &input.frame, nullptr, 1, &wrong.frame, nullptr, &scaler.error),
      ZESCALE_INVALID, "ask for 220x23");
}

void threads_share_a_scaler_across_forks() {
  const Scaler scaler{{"backend", "cpu"}, {"method", "catrom"}, {"n-threads", "2"}};
  const Gray input(300, 300);
  constexpr int sizes = 24;  // More than it keeps plans for.
  std::vector<std::vector<std::uint8_t>> wanted(sizes);
  for (int i = 0; i < sizes; ++i) wanted[i] = scaled(scaler, input, 50 + i, 60);
  const auto all_right = [&] {
    for (int i = 0; i < sizes; ++i) {
      if (scaled(scaler, input, 50 + i, 60) != wanted[i]) return false;
    }
    return true;
  };
  std::atomic<bool> done = false;
  std::vector<std::thread> threads(3);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      while (!done) g_assert_true(all_right());
    });
  }
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      // With threads of its own.
      const bool right =
          all_right() &&
          std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1;
      zescale_free(scaler.get());
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    g_assert_cmpint(status, ==, 0);
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

int main(int argc, char** argv) {
  g_test_init(&argc, &argv, nullptr);
#define ADD(name) g_test_add_func("/library/" #name, name)
  ADD(settings_are_text);
  ADD(every_listed_setting_takes_its_default);
  ADD(the_output_is_described);
  ADD(rows_may_be_padded_or_upside_down);
  ADD(wrong_frames_are_refused);
  ADD(a_newer_frame_is_taken_unless_it_uses_what_is_new);
  ADD(regions_become_items);
  ADD(a_tensor_takes_the_size_that_was_described);
  ADD(threads_share_a_scaler_across_forks);
  return g_test_run();
}
