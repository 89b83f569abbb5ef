# With GLib inside it, the program can be copied to any machine with a GPU.
static_glib_dep = dependency('glib-2.0', static: true, include_type: 'system')

conformance = executable('conformance',
  'basic.cpp', 'colour.cpp', 'filters.cpp', 'formats.cpp', 'geometry.cpp', 'independence.cpp',
  'known_cases.cpp', 'main.cpp', 'options.cpp', 'outputs.cpp', 'plans.cpp', 'random.cpp',
  'suite.cpp', 'trial.cpp',
  dependencies: [static_glib_dep, runtime_dep, cpu_dep, reference_dep, test_support_dep],
  # These files only describe cases, and compile in half the time like this.
  override_options: ['optimization=0'])
