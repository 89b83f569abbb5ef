runtime_lib = static_library('runtime',
  'after_loss.cpp', 'automatic.cpp', 'hand_over.cpp', 'miniature.cpp', 'select.cpp',
  'self_check.cpp', 'staging_rule.cpp', 'trial.cpp',
  dependencies: [core_dep, cpu_dep, gpu_dep], pic: true)
runtime_dep = declare_dependency(link_with: runtime_lib, dependencies: [core_dep, cpu_dep, gpu_dep])
