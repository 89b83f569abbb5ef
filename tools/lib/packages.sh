# shellcheck shell=bash
# Sourced by the commands in tools/: Debian's packages, and a way to get the missing ones.
# shellcheck disable=SC2034  # The lists are used by the scripts that source this file.

# What the plugin needs with the CPU back end, and what the two GPU back ends add.
build_packages=(g++ meson ninja-build pkgconf libhwy-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev)
gpu_build_packages=(opencl-c-headers libze-dev clang-15 llvm-spirv-15)
# What the program behind tools/run adds.
example_packages=(libjpeg-dev libpng-dev libwebp-dev gstreamer1.0-plugins-base)

has_apt() {
  command -v dpkg-query >/dev/null && command -v apt-get >/dev/null
}

# Prints those of its arguments that are not installed, one on each line.
missing_packages() {
  local package
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      echo "$package"
  done
}

# install_packages PACKAGE...
# Installs the missing ones, and fails with their list if it cannot. Without apt there is no telling
# what is missing, so it lists them all and leaves it to the build to name the first that is.
install_packages() {
  if ! has_apt; then
    echo "This is not a Debian system. Install your own equivalents of: $*" >&2
    return 0
  fi
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  mapfile -t missing < <(missing_packages "$@" | sort -u)
  ((${#missing[@]})) || return 0

  if (($(id -u) == 0)); then
    echo "Installing Debian packages: ${missing[*]}" >&2
  elif command -v sudo >/dev/null; then
    echo "Installing Debian packages, through sudo: ${missing[*]}" >&2
    apt=(sudo "${apt[@]}")
  else
    echo "Packages are missing, and there is no sudo. As root, run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    return 1
  fi
  # One unreachable source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || true
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "Could not install: ${missing[*]}" >&2
    return 1
  fi
}
