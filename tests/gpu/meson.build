# The GPU back ends on the devices of tools/on-device. Suite 'conda' needs the conda environments,
# as docs/hardware.md says.
if not have_test_driver
  subdir_done()
endif

# They only set jobs up, so their build takes longer than their run.
lightly = ['optimization=1']
clip_lib = static_library('clip', 'clip.cpp', dependencies: reference_dep, override_options: lightly)
foreach name, needs : {
  'discovery': [probe_dep],
  'dma_buf': [probe_dep, threads_dep],
  'engines': [probe_dep],
  'faults': [runtime_dep, probe_dep],
  'kernels': [runtime_dep, declare_dependency(link_with: plans_lib)],
  'loss': [probe_dep, threads_dep],
  'media_block': [],
  'spills': [ze_loader_dep],
  'stream': [probe_dep, threads_dep],
}
  set_variable(name + '_test', executable(name.replace('_', '-') + '-test', name + '_test.cpp',
    link_with: clip_lib,
    dependencies: [needs, gpu_dep, reference_dep, test_support_dep],
    override_options: lightly))
endforeach
test('gpu-fused', executable('fused-test', 'fused_test.cpp',
    dependencies: [gpu_dep, test_support_dep],
    override_options: lightly),
  protocol: 'tap')
without_report = find_program('without-report.sh')

on_level_zero = [conformance, '--backend', 'level-zero']
on_opencl = [conformance, '--backend', 'opencl']
leak_free = [without_report.full_path(), 'LEAK']
# Kernels are slow on a processor, so each device runs a sample; the seeds give each its own.
sample = ['--thin', '3', '--case-seed']
small_sample = ['--thin', '12', '--max-pixels', '100000', '--case-seed']
# The self-test would put plainer kernels in the place of wrong ones.
unchecked = {'ZESCALE_SKIP_DEVICE_CHECK': '1'}

# A test's name, then the arguments of tools/on-device and its environment.
runs = {
  'level-zero-discovery': [['level-zero', discovery_test], {}],
  'level-zero-stream': [['level-zero', stream_test], {}],
  'level-zero-engines': [['level-zero', engines_test], {}],
  'level-zero-engines-integrated': [['level-zero', engines_test], {'ZESCALE_TEST_DEVICE': 'integrated'}],
  'level-zero-two-copy-engines': [['level-zero', engines_test, '-p', '/engines'],
    {'ZESCALE_TEST_DEVICE': 'two-copy-engines'}],
  'level-zero-dma-buf': [['level-zero', dma_buf_test], {}],
  'level-zero-dma-buf-integrated': [['level-zero', dma_buf_test],
    {'ZESCALE_TEST_DEVICE': 'integrated,pitched-copies,closes-imports'}],
  'level-zero-dma-buf-closed-at-import': [['level-zero', dma_buf_test],
    {'ZESCALE_TEST_DEVICE': 'closes-at-import,swapped-clamp'}],
  'level-zero-loss': [['level-zero', loss_test], {}],
  'level-zero-loss-integrated': [['level-zero', loss_test], {'ZESCALE_TEST_DEVICE': 'integrated'}],
  'level-zero-faults': [['level-zero', faults_test], {}],
  'level-zero-conformance': [['level-zero', on_level_zero, sample, '1'], unchecked],
  'level-zero-conformance-no-images': [['level-zero', on_level_zero, small_sample, '2'],
    unchecked + {'ZESCALE_TEST_DEVICE': 'no-images'}],
  'level-zero-conformance-small-images': [['level-zero', on_level_zero, small_sample, '3'],
    unchecked + {'ZESCALE_TEST_DEVICE': 'small-images,pitched-copies'}],
  'level-zero-conformance-integrated': [['level-zero', on_level_zero, small_sample, '4'],
    unchecked + {'ZESCALE_TEST_DEVICE': 'integrated'}],
}
conda_runs = {
  'intel-cpu-level-zero-kernels': [['level-zero', leak_free, kernels_test, 'level-zero', 'block-io'],
    {'ZESCALE_CPU_RUNTIME': 'intel', 'ZESCALE_ZE_LOADER': '1.33'}],
  'intel-cpu-level-zero-conformance': [['level-zero', leak_free, on_level_zero, small_sample, '5'],
    unchecked + {'ZESCALE_CPU_RUNTIME': 'intel', 'ZESCALE_ZE_LOADER': '1.33'}],
  'loader-1.33-discovery': [['level-zero', discovery_test], {'ZESCALE_ZE_LOADER': '1.33'}],
  'loader-1.33-faults': [['level-zero', leak_free, faults_test, '-p', '/named'],
    {'ZESCALE_ZE_LOADER': '1.33'}],
}

gmm_dep = dependency('igdgmm', required: false, include_type: 'system')
if gmm_dep.found() and host_machine.cpu_family() == 'x86_64'
  gmm_lib = static_library('gmm', 'gmm.cpp', include_directories: root_include,
    dependencies: gmm_dep.partial_dependency(compile_args: true), override_options: lightly)
  tiled_test = executable('tiled-test', 'tiled_test.cpp', link_with: gmm_lib,
    dependencies: [probe_dep, cpu_dep, gpu_dep, reference_dep, test_support_dep],
    override_options: lightly)
  runs += {
    'level-zero-tiled': [['level-zero', tiled_test], {}],
    'level-zero-tiled-integrated': [['level-zero', tiled_test, '-s', '/y-tiled'],
      {'ZESCALE_TEST_DEVICE': 'integrated,old-api,closes-at-import'}],
  }
endif

foreach product : ['skl', 'tgllp', 'dg2']
  dry = {'ZESCALE_INTEL_PRODUCT': product}
  runs += {
    'intel-dry-spills-' + product: [['intel-dry', spills_test], dry],
    'intel-dry-elements-' + product: [['intel-dry', files('dry-elements.sh')], dry],
  }
endforeach

if have_opencl_shim
  runs += {
    'opencl-faults': [['opencl', faults_test], {'ZESCALE_OPENCL_SHIM': '1'}],
    'opencl-media-block': [['opencl', media_block_test], {'ZESCALE_OPENCL_SHIM': '1'}],
    'opencl-loss': [['opencl', loss_test], {'ZESCALE_OPENCL_SHIM': '1'}],
    'opencl-loss-discrete': [['opencl', loss_test],
      {'ZESCALE_OPENCL_SHIM': '1', 'ZESCALE_TEST_DEVICE': 'discrete'}],
    'opencl-conformance': [['opencl', on_opencl, sample, '6'], unchecked],
    'oclgrind-kernels': [['opencl', without_report.full_path(), '.', kernels_test, 'opencl'],
      {'ZESCALE_CPU_RUNTIME': 'oclgrind'}],
  }
  conda_runs += {
    'intel-cpu-opencl-kernels': [['opencl', kernels_test, 'opencl', 'block-io'],
      {'ZESCALE_CPU_RUNTIME': 'intel'}],
    'intel-cpu-opencl-conformance': [['opencl', on_opencl, small_sample, '7'],
      unchecked + {'ZESCALE_CPU_RUNTIME': 'intel'}],
  }
endif

if have_cuda_driver
  resident_test = executable('resident-test', 'resident_test.cpp',
    link_with: clip_lib,
    dependencies: [resident_dep, probe_dep, cpu_dep, reference_dep, test_support_dep],
    override_options: lightly)
  on_cuda = ['cuda', conformance, '--backend', 'cuda']
  runs += {
    'cuda-resident': [['cuda', resident_test], {}],
    'cuda-resident-old-card': [['cuda', resident_test, '-p', '/extended-job'],
      {'ZESCALE_TEST_DEVICE': 'old-api'}],
    'cuda-loss': [['cuda', loss_test], {}],
    'cuda-faults': [['cuda', faults_test], {}],
    'cuda-conformance': [[on_cuda, small_sample, '8'], unchecked],
    'cuda-conformance-resident': [[on_cuda, '--memory', 'resident', small_sample, '9'], {}],
    'cuda-conformance-mixed': [[on_cuda, '--memory', 'mixed', small_sample, '10'], {}],
  }
endif

foreach name, run : runs + conda_runs
  test(name, on_device,
    args: run[0],
    env: on_device_env + run[1],
    depends: [test_devices, zescale_plugin],
    suite: name in conda_runs ? ['devices', 'conda'] : 'devices',
    protocol: 'tap',
    timeout: 600)
endforeach

test('spirv-val-and-ocloc', find_program('compile-kernels.sh'),
  args: ['adl-p', kernel_spirv], suite: 'devices', protocol: 'tap', timeout: 300)
