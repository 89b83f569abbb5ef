foreach name, extra : {'select': ['fake_gpu.cpp'], 'miniature': []}
  program = executable(name + '_test', name + '_test.cpp', extra,
    dependencies: [runtime_dep, test_support_dep])
  test('runtime-' + name, program, protocol: 'tap', suite: 'runtime', timeout: 120)
endforeach
