#include "task.hpp"

#include "files.hpp"
#include "picture/picture.hpp"
#include "video/video.hpp"

namespace command {
namespace {

constexpr int default_quality = 92;

bool has_size(const Settings& settings) {
  for (const char* side : {"width", "height", "short-side"}) {
    if (find_setting(settings, side).value_or("0") != "0") return true;
  }
  // A cap of 0 asks for the input's own size.
  return find_setting(settings, "max-size") || find_setting(settings, "max-width") ||
         find_setting(settings, "max-height");
}

Settings with_defaults(const Settings& given, bool is_file) {
  Settings settings{{"video-direction", "auto"}};
  if (is_file) settings.push_back({"method", "lanczos"});
  if (!has_size(given)) settings.push_back({"max-size", "512"});
  settings.insert(settings.end(), given.begin(), given.end());
  return settings;
}

// Whether these settings mean something else, or promise more, than they would on fewer pixels.
bool needs_every_pixel(const Settings& given) {
  for (const char* name :
       {"method", "gamma-decode", "crop-left", "crop-right", "crop-top", "crop-bottom"}) {
    if (find_setting(given, name)) return true;
  }
  return false;
}

Report scale(const Task& task, Scaler& scaler, OutputFile& output, Console& console) {
  if (!is_picture(task.output_type)) return transcode(task, output, console);
  Picture picture;
  Report report = is_picture(task.input_type) ? scale_picture(task, scaler, picture, console)
                                              : make_poster(task, picture, console);
  write_picture(picture, task, output, console);
  return report;
}

}  // namespace

Task::Task(const Arguments& arguments, const std::optional<std::string>& input_file,
           const std::optional<std::string>& output_file)
    : input(input_file),
      input_type(input ? type_by_content(*input) : FileType::png),
      output(
          output_file.value_or(is_picture(input_type) || arguments.at ? "small.png" : "small.mp4")),
      output_type(command::output_type(output)),
      at(arguments.at),
      quality(arguments.quality.value_or(default_quality)),
      sdr(arguments.sdr),
      settings(with_defaults(arguments.settings, input.has_value())),
      shrinks_on_load(arguments.output_dir && !needs_every_pixel(arguments.settings)) {
  if (input && same_file(*input, output)) {
    throw UsageError("The output " + display_name(output) +
                     " is the input itself. Name another file.");
  }
  if (is_picture(input_type) && !is_picture(output_type)) {
    throw UsageError(input_name() + " is a picture: name a .png, .jpg or .webp output.");
  }
}

std::string Task::input_name() const {
  return input ? display_name(*input) : "a generated picture";
}

Report run(const Task& task, Scaler& scaler, Console& console) {
  OutputFile output(task.output);
  Report report;
  try {
    report = scale(task, scaler, output, console);
  } catch (const UsageError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("Cannot scale " + task.input_name() + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("Cannot scale " + task.input_name() + ": There is not enough memory.");
  }
  output.commit();
  return report;
}

}  // namespace command
