# Each API's folder adds to these three. No loader is linked: they are opened at first use.
gpu_sources = files('apis.cpp', 'await.cpp', 'backend.cpp', 'device_info.cpp')
gpu_private_deps = [dependency('dl')]
gpu_args = []

if have_level_zero and import('fs').exists('ze/meson.build')
  gpu_args += '-DZESCALE_LEVEL_ZERO'
  subdir('ze')
endif

gpu_lib = static_library('gpu', gpu_sources, kernel_modules,
  cpp_args: gpu_args,
  dependencies: [core_dep, gpu_private_deps],
  pic: true)
gpu_dep = declare_dependency(link_with: gpu_lib, dependencies: core_dep)
