program = executable('paths_test', 'paths_test.cpp', dependencies: [cpu_dep, test_support_dep],
  override_options: ['optimization=1'])
test('cpu-paths', program, protocol: 'tap', suite: 'cpu')
