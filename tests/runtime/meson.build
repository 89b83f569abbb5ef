foreach name, extra : {'select': ['fake_gpu.cpp'], 'miniature': []}
  program = executable(name + '_test', name + '_test.cpp', extra,
    dependencies: [runtime_dep, test_support_dep])
  test('runtime-' + name, program, protocol: 'tap', suite: 'runtime', timeout: 120)
endforeach

if have_opencl
  program = executable('device_test', 'device_test.cpp', dependencies: [runtime_dep, test_support_dep])
  test('runtime-pocl', on_device, args: ['opencl', program], env: on_device_env,
    protocol: 'tap', suite: 'runtime', timeout: 300)
endif
