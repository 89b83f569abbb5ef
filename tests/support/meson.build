test_support_lib = static_library('test-support', 'check.cpp',
  dependencies: [core_dep, glib_dep], build_by_default: false)
test_support_dep = declare_dependency(link_with: test_support_lib,
  dependencies: [core_dep, glib_dep])
