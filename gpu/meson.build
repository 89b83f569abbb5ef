# Each API's folder adds to these three. No loader is linked: they are opened at first use.
gpu_sources = files(
  'await.cpp', 'backend.cpp', 'copy_program.cpp', 'device_info.cpp', 'host_frame.cpp',
  'import.cpp', 'input_port.cpp', 'kernel_timing.cpp', 'layout.cpp', 'parameters.cpp', 'pinned.cpp',
  'scale_program.cpp', 'schedule.cpp', 'source.cpp', 'stages.cpp', 'stream.cpp', 'target_port.cpp',
  'terms.cpp', 'workers.cpp', 'workspace.cpp')
gpu_private_deps = [dependency('dl')]
gpu_args = []

if have_level_zero
  gpu_args += '-DZESCALE_LEVEL_ZERO'
  subdir('ze')
endif
if have_opencl
  gpu_args += '-DZESCALE_OPENCL'
  subdir('cl')
endif

# Alone in knowing which APIs are built, so that a compiler cache serves the rest to any build.
gpu_apis = static_library('gpu-apis', 'apis.cpp', cpp_args: gpu_args, dependencies: core_dep, pic: true)
gpu_lib = static_library('gpu', gpu_sources, kernel_modules,
  objects: gpu_apis.extract_all_objects(recursive: false),
  dependencies: [core_dep, gpu_private_deps],
  pic: true)
gpu_dep = declare_dependency(link_with: gpu_lib, dependencies: core_dep)
