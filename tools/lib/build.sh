# shellcheck shell=bash
# Sourced by the commands in tools/: where the project is, and how to configure and build it.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034  # Used by the scripts that source this file.
build=${ZESCALE_BUILD:-$root/build}
# shellcheck source=tools/lib/packages.sh
source "$root/tools/lib/packages.sh"

# answer_help USAGE ARGUMENT...
# Answers --help and --version, and exits, before anything is installed or built.
answer_help() {
  local usage=$1 argument
  shift
  for argument in "$@"; do
    case $argument in
      --) return ;;
      -h | --help) echo "$usage" && exit ;;
      --version) sed -n "s/^  version: '\(.*\)',$/zescale \1/p" "$root/meson.build" && exit ;;
    esac
  done
}

# configure FOLDER [OPTION...]
configure() {
  local folder=$1 again=()
  shift
  [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
  echo "Configuring $folder" >&2
  quietly meson setup "${again[@]}" "$@" "$folder" "$root"
}

# ensure_built TARGET...
# Brings these up to date in the build folder, and says nothing if they are.
ensure_built() (
  mkdir -p "$build" || exit
  exec 9<"$build" && flock 9 # Several commands may start at once.
  if [[ ! -f $build/build.ninja ]]; then
    configure "$build" -Dtests=disabled || exit
  elif [[ /var/lib/dpkg/status -nt $build/build.ninja ]]; then
    configure "$build" || exit # New packages may allow another back end.
  fi
  [[ $(ninja -C "$build" -n "$@" 2>&1) != *"no work to do"* ]] || exit 0
  echo "Building in $build" >&2
  if [[ -t 2 ]]; then ninja -C "$build" "$@" >&2; else quietly ninja -C "$build" "$@"; fi
)
