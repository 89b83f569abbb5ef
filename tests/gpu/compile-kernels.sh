#!/usr/bin/env bash
# compile-kernels.sh PRODUCT MODULE.spv...
# Each module is valid SPIR-V, and Intel's offline compiler builds it without a word. Prints TAP.
set -uo pipefail

product=$1
shift
for tool in spirv-val ocloc; do
  command -v "$tool" >/dev/null || {
    echo "Bail out! $tool is missing: install spirv-tools and intel-opencl-icd"
    exit 1
  }
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# ocloc exits with 0 after spills and undefined functions, so its words decide.
compile() {
  spirv-val "$1" || return
  local said
  said=$(ocloc compile -spirv_input -file "$1" -device "$product" --format zebin \
    -out_dir "$scratch" -output module -output_no_suffix 2>&1)
  local status=$?
  ! grep -v -e '^Build succeeded' -e '^Compilation from IR' -e '^$' <<<"$said" && ((status == 0))
}

echo "1..$#"
failed=0
for module in "$@"; do
  if report=$(compile "$module" 2>&1); then
    echo "ok - $(basename "$module") for $product"
  else
    echo "not ok - $(basename "$module") for $product"
    echo "# ${report//$'\n'/$'\n'# }"
    failed=1
  fi
done
exit "$failed"
