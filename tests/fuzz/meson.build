# For the linters only: tools/sanitize builds the fuzzer, with Clang.
static_library('fuzzer', 'elements.cpp', 'inputs.cpp', dependencies: gst_deps,
  include_directories: root_include, build_by_default: false)
