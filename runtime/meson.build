runtime_lib = static_library('zescale-runtime', 'select.cpp',
  dependencies: [core_dep, cpu_dep, gpu_dep], pic: true)
runtime_dep = declare_dependency(link_with: runtime_lib, dependencies: [core_dep, cpu_dep, gpu_dep])
