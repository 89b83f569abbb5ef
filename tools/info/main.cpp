#include <cstdio>
#include <exception>
#include <string_view>

#include "tools/info/survey.hpp"

namespace {

constexpr const char* usage = R"(Usage: zescale-info [--check] [--json]

Lists the devices that zescale can use, with their limits.

  --check    Run every kernel on every device, compare it with the CPU, and time it.
  --json     Print JSON. With --check, this is all that a hardware report needs.
  --help     Print this.
  --version  Print the version.

Exit status: 0 when all is well, 1 when a check or the program fails, 2 for wrong arguments.
)";

int print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return 0;
  std::perror("zescale-info: cannot write");
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  bool check = false;
  bool json = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--help" || argument == "-h") return print(usage);
    if (argument == "--version") return print("zescale " ZESCALE_VERSION "\n");
    if (argument != "--check" && argument != "--json") {
      std::fprintf(stderr, "zescale-info: there is no option '%s'. See --help.\n", argv[i]);
      return 2;
    }
    (argument == "--check" ? check : json) = true;
  }
  const auto survey = zescale::info::survey(check);
  const int status = print(json ? as_json(survey) : as_text(survey));
  return survey.failures() > 0 ? 1 : status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "zescale-info: %s\n", error.what());
  return 1;
}
