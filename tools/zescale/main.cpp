// The zescale command: pictures through libzescale, and videos through the zescale element.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>

#include "batch.hpp"
#include "picture/scaler.hpp"
#include "task.hpp"

namespace command {
namespace {

constexpr const char* usage = R"(Usage: zescale [OPTION...] [INPUT [OUTPUT]] [property=value...]
       zescale --output-dir DIR [--format EXT] INPUT... [property=value...]

Scales a picture or a video. A video with a picture as OUTPUT gives a poster.

  INPUT             JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF, BMP or a video.
                    Without one, a picture is generated.
  OUTPUT            .png, .jpg or .webp; .mp4, .mov, .mkv or .webm.
                    The default is small.png or small.mp4.
  --at SECONDS      The poster's time. The default is a tenth of the way in.
  --quality N       1 to 100, for JPEG and WebP. The default is 92.
  --sdr             Makes an SDR video of an HDR one, which otherwise stays HDR.
  --output-dir DIR  Scales many files or folders into DIR, in parallel.
  --format EXT      Their format. By default each keeps its own, where it can.
  --list-packages   Prints the Debian packages that these inputs need, and scales nothing.
  --help, --version

Exit status: 0 when every output is written, 2 for wrong arguments, 1 for any other failure.

Properties, with their defaults in brackets:
)";

void print(const Task& task, const Report& report) {
  std::printf("Input:      %dx%d, %s\n", report.input_width, report.input_height,
              task.input_name().c_str());
  std::printf("Output:     %dx%d, %s\n", report.output_width, report.output_height,
              display_name(task.output).c_str());
  if (report.kernels.empty()) {
    std::printf("Device:     none, since the frames needed no change\n");
  } else {
    std::printf("Device:     %s (%s)\n", report.device.c_str(), report.backend.c_str());
    std::printf("Kernels:    %s\n", report.kernels.c_str());
  }
  const double rate = static_cast<double>(report.frames) / report.seconds;
  const double megapixels = rate * report.input_width * report.input_height / 1e6;
  if (is_picture(task.input_type)) {
    std::printf("Time:       %.1f ms, with starting the device\n", report.seconds * 1000);
    std::printf("Throughput: %.1f source megapixels/s\n", megapixels);
  } else if (is_picture(task.output_type)) {
    std::printf("Time:       %.2f s, with seeking and decoding\n", report.seconds);
  } else {
    std::printf("Time:       %.2f s for %" PRIu64 " frames, with decoding and encoding\n",
                report.seconds, report.frames);
    std::printf("Throughput: %.1f frames/s, %.1f source megapixels/s\n", rate, megapixels);
  }
}

void list_packages(const std::vector<BatchItem>& items) {
  std::set<FileType> outputs;
  for (const BatchItem& item : items) {
    if (item.is_video) outputs.insert(output_type(item.output));
  }
  if (outputs.empty()) return;
  const bool h264 = outputs.contains(FileType::mp4) || outputs.contains(FileType::mov) ||
                    outputs.contains(FileType::mkv);
  std::printf("gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-libav%s\n",
              h264 ? " gstreamer1.0-plugins-ugly" : "");
}

void warn_of_unused_quality(const Arguments& arguments, const std::vector<BatchItem>& items) {
  const auto is_lossy = [](const BatchItem& item) {
    const FileType type = output_type(item.output);
    return type == FileType::jpeg || type == FileType::webp;
  };
  if (arguments.quality && std::ranges::none_of(items, is_lossy)) {
    Console().warn("--quality is for JPEG and WebP, so it changes nothing here.");
  }
}

bool scale_many(const Arguments& arguments) {
  const std::vector<BatchItem> items = list_batch(arguments);
  const auto is_poster = [](const BatchItem& item) {
    return item.is_video && is_picture(output_type(item.output));
  };
  if (arguments.at && std::ranges::none_of(items, is_poster)) {
    Console().warn("--at is for posters, so it changes nothing here.");
  }
  warn_of_unused_quality(arguments, items);
  return run_batch(arguments, items);
}

void scale_one(const Arguments& arguments) {
  const auto file = [&](std::size_t i) {
    return i < arguments.files.size() ? std::optional(arguments.files[i]) : std::nullopt;
  };
  const Task task(arguments, file(0), file(1));
  if (arguments.action == Arguments::Action::list_packages) {
    list_packages({{"", task.output, !is_picture(task.input_type)}});
    return;
  }
  Report report;
  {
    Console console;
    if (arguments.at && (is_picture(task.input_type) || !is_picture(task.output_type))) {
      throw UsageError("--at is for a poster: a video as the input, and a picture as the output.");
    }
    warn_of_unused_quality(arguments, {{"", task.output, false}});
    Scaler scaler;
    report = run(task, scaler, console);
  }
  print(task, report);
}

bool carry_out(const Arguments& arguments) {
  using Action = Arguments::Action;
  check_settings(arguments.settings);
  if (arguments.action == Action::help) {
    std::printf("%s\n%s", usage, describe_settings().c_str());
  } else if (arguments.action == Action::version) {
    std::puts("zescale " ZESCALE_VERSION);
  } else if (!arguments.output_dir) {
    scale_one(arguments);
  } else if (arguments.action == Action::list_packages) {
    list_packages(list_batch(arguments));
  } else {
    return scale_many(arguments);
  }
  return true;
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  try {
    return command::carry_out(command::parse_arguments({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const command::UsageError& error) {
    std::fprintf(stderr, "Error: %s\nSee --help.\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "Error: %s\n", error.what());
  }
  return 1;
}
