gst_check_deps = []
foreach name : ['gstreamer-check-1.0', 'gstreamer-controller-1.0']
  gst_check_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach

# Has main(): a test program is this and files of ELEMENT_TESTs.
element_rig_deps = [gst_deps, gst_check_deps, allocators_dep, analytics_dep, reference_dep]
element_rig_dep = declare_dependency(dependencies: element_rig_deps,
  link_with: static_library('element-rig', 'branch.cpp', 'check.cpp', 'pipelines.cpp', 'rig.cpp',
    'video.cpp',
    dependencies: element_rig_deps, override_options: ['optimization=1']))

element_test = executable('element-test',
  'base/depth_test.cpp',
  'base/downstream_test.cpp',
  'base/flow_test.cpp',
  'base/names_test.cpp',
  'caps/deinterlace_test.cpp',
  'caps/format_test.cpp',
  'caps/geometry_test.cpp',
  'caps/size_test.cpp',
  'caps/sizing_test.cpp',
  'elements/batch_flow_test.cpp',
  'elements/batch_rig.cpp',
  'elements/batch_sources_test.cpp',
  'elements/batch_test.cpp',
  'elements/cases_test.cpp',
  'elements/colour_test.cpp',
  'elements/converter_test.cpp',
  'elements/ladder_test.cpp',
  'elements/tensor_items_test.cpp',
  'elements/tensor_loss_test.cpp',
  'elements/tensor_test.cpp',
  'memory/bounds_test.cpp',
  'memory/cuda_batch_test.cpp',
  'memory/cuda_producer.cpp',
  'memory/cuda_stream_test.cpp',
  'memory/cuda_test.cpp',
  'memory/dma_buf_output_test.cpp',
  'memory/dma_buf_test.cpp',
  'memory/layouts_test.cpp',
  'memory/memory_test.cpp',
  'memory/tiled_producer.cpp',
  'memory/tiled_test.cpp',
  'meta/meta_test.cpp',
  cpp_args: '-DZESCALE_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  dependencies: [element_rig_dep, probe_dep],
  override_options: ['optimization=1'])

# For the recipe that needs a VA decoder.
test_devices += shared_library('gstvastandin', 'memory/tiled_producer.cpp', 'memory/va_stand_in.cpp',
  dependencies: [gst_deps, allocators_dep, core_dep], override_options: ['optimization=1'])

element_test_env = on_device_env + {
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}
test('element-cpu', element_test, env: element_test_env, depends: zescale_plugin,
  suite: 'element', protocol: 'tap', timeout: 300)

element_devices = []
if have_opencl
  element_devices += 'opencl'
endif
if have_test_driver
  element_devices += 'level-zero'
endif
if have_cuda_driver
  element_devices += 'cuda'
endif
foreach device : element_devices
  # One process, so that the kernels are compiled once.
  test('element-' + device, on_device, args: [device, element_test],
    env: element_test_env + {'ZESCALE_TEST_BACKEND': device, 'CK_FORK': 'no'},
    depends: [zescale_plugin, test_devices], suite: 'element', protocol: 'tap', timeout: 600)
endforeach
if have_test_driver
  test('element-refused-imports', on_device, args: ['level-zero', element_test],
    env: element_test_env + {'ZESCALE_TEST_BACKEND': 'level-zero', 'CK_FORK': 'no',
      'ZESCALE_TEST_DEVICE': 'no-dma-buf',
      'GST_CHECKS': 'dma_buf_that_is_refilled*,dma_buf_output_needs*,tiled_input_*'},
    depends: [zescale_plugin, test_devices], suite: 'element', protocol: 'tap', timeout: 300)
  test('element-dma-buf-gst-1.28', on_device, args: ['level-zero', element_test],
    env: element_test_env + {'ZESCALE_TEST_BACKEND': 'level-zero', 'CK_FORK': 'no',
      'ZESCALE_GSTREAMER': '1.28', 'GST_CHECKS': 'dma_buf_output_*,tiled_*',
      'GST_REGISTRY': meson.current_build_dir() / 'registry-1.28.bin'},
    depends: [zescale_plugin, test_devices], suite: ['devices', 'conda'], protocol: 'tap',
    timeout: 300)
endif
if have_cuda_driver
  # From 1.24, CUDA memory has streams.
  test('element-cuda-gst-1.28', on_device, args: ['cuda', element_test],
    env: element_test_env + {'ZESCALE_TEST_BACKEND': 'cuda', 'CK_FORK': 'no',
      'ZESCALE_GSTREAMER': '1.28', 'GST_CHECKS': 'cuda_*', 
      'GST_REGISTRY': meson.current_build_dir() / 'registry-1.28.bin'},
    depends: [zescale_plugin, test_devices], suite: ['devices', 'conda'], protocol: 'tap',
    timeout: 300)
endif

# Debian's interpreter, since another on PATH would not see Debian's Python packages.
debian_python = find_program('/usr/bin/python3', 'python3')
script_env = element_test_env + {
  'PYTHONPATH': meson.project_source_root() / 'tests/tools',
  'ZESCALE_BUILD': meson.project_build_root(),
}
test('tensor-pillow-cpu', debian_python, args: files('elements/pillow_test.py'), env: script_env,
  depends: zescale_plugin, suite: 'scripted', protocol: 'tap', timeout: 300)
foreach device : element_devices
  test('tensor-pillow-' + device, on_device,
    args: [device, debian_python.full_path(), files('elements/pillow_test.py')],
    env: script_env + {'ZESCALE_TEST_BACKEND': device},
    depends: [zescale_plugin, test_devices], suite: 'scripted', protocol: 'tap', timeout: 300)
endforeach
test('tensor-torchvision', debian_python, args: files('elements/torchvision_test.py'),
  env: script_env, depends: zescale_plugin, suite: 'scripted', protocol: 'tap', timeout: 300)
if example_buildable
  test('element-examples', debian_python, args: files('examples_test.py'), env: script_env,
    depends: [zescale_plugin, zescale_info, zescale_run, examples], suite: 'scripted',
    protocol: 'tap', timeout: 300)
endif
