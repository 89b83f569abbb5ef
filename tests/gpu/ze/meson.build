# The GPU back ends on the devices of tools/on-device. Suite 'conda' needs two conda environments,
# as docs/hardware.md says.
if not have_test_driver
  subdir_done()
endif

clip_lib = static_library('clip', 'clip.cpp', dependencies: reference_dep)
stream_test = executable('stream-test', 'stream_test.cpp',
  link_with: clip_lib,
  dependencies: [gpu_dep, reference_dep, test_support_dep, probe_dep, threads_dep])
dma_buf_test = executable('dma-buf-test', 'dma_buf_test.cpp',
  link_with: clip_lib,
  dependencies: [gpu_dep, reference_dep, test_support_dep, probe_dep, threads_dep],
  override_options: ['optimization=1'])
faults_test = executable('faults-test', 'faults_test.cpp',
  link_with: clip_lib,
  dependencies: [runtime_dep, gpu_dep, reference_dep, test_support_dep, probe_dep])
spills_test = executable('spills-test', 'spills_test.cpp',
  dependencies: [gpu_dep, test_support_dep, ze_loader_dep])
without_report = find_program('without-report.sh')

on_level_zero = [conformance, '--backend', 'level-zero']
on_opencl = [conformance, '--backend', 'opencl']
leak_free = [without_report.full_path(), 'LEAK']

# A test's name, then the arguments of tools/on-device and its environment.
lanes = {
  'level-zero-stream': [['level-zero', stream_test], {}],
  'level-zero-dma-buf': [['level-zero', dma_buf_test], {}],
  'level-zero-dma-buf-integrated': [['level-zero', dma_buf_test],
    {'ZESCALE_TEST_DEVICE': 'integrated,pitched-copies,closes-imports'}],
  'level-zero-faults': [['level-zero', faults_test], {}],
  'level-zero-conformance': [['level-zero', on_level_zero], {}],
  'level-zero-conformance-no-images': [['level-zero', on_level_zero, '--thin', '4'],
    {'ZESCALE_TEST_DEVICE': 'no-images'}],
  'level-zero-conformance-small-images': [['level-zero', on_level_zero, '--thin', '4'],
    {'ZESCALE_TEST_DEVICE': 'small-images,pitched-copies'}],
  'level-zero-conformance-integrated': [['level-zero', on_level_zero, '--thin', '4'],
    {'ZESCALE_TEST_DEVICE': 'integrated'}],
}
conda_lanes = {
  'intel-cpu-level-zero-conformance': [['level-zero', leak_free, on_level_zero],
    {'ZESCALE_CPU_RUNTIME': 'intel', 'ZESCALE_ZE_LOADER': '1.33'}],
  'loader-1.33-faults': [['level-zero', leak_free, faults_test, '-p', '/named'],
    {'ZESCALE_ZE_LOADER': '1.33'}],
}

foreach product : ['skl', 'tgllp', 'dg2']
  dry = {'ZESCALE_INTEL_PRODUCT': product}
  lanes += {
    'intel-dry-spills-' + product: [['intel-dry', spills_test], dry],
    'intel-dry-elements-' + product: [['intel-dry', files('dry-elements.sh')], dry],
  }
endforeach

if have_opencl_shim
  lanes += {
    'opencl-faults': [['opencl', faults_test], {'ZESCALE_OPENCL_SHIM': '1'}],
    'oclgrind-conformance': [
      ['opencl', without_report.full_path(), '.', on_opencl, '--thin', '40', '--max-pixels', '3000'],
      {'ZESCALE_CPU_RUNTIME': 'oclgrind'}],
  }
  conda_lanes += {
    'intel-cpu-opencl-conformance': [['opencl', on_opencl], {'ZESCALE_CPU_RUNTIME': 'intel'}],
  }
endif

foreach name, lane : lanes + conda_lanes
  test(name, on_device,
    args: lane[0],
    env: on_device_env + lane[1],
    depends: [test_devices, zescale_plugin],
    suite: name in conda_lanes ? ['devices', 'conda'] : 'devices',
    protocol: 'tap',
    timeout: 900)
endforeach

test('spirv-val-and-ocloc', find_program('compile-kernels.sh'),
  args: ['adl-p', kernel_spirv], suite: 'devices', protocol: 'tap', timeout: 300)
