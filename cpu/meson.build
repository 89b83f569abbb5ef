highway_dep = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')

cpu_library = static_library('cpu',
  'alpha_pass.cpp',
  'backend.cpp',
  'border.cpp',
  'direct_pass.cpp',
  'fixed_weights.cpp',
  'gather_table.cpp',
  'general_pass.cpp',
  'many_tap_scaler.cpp',
  'output_rows.cpp',
  'painter.cpp',
  'pick_scaler.cpp',
  'plane_scaler.cpp',
  'resampled_rows.cpp',
  'row_kernels.cpp',
  'row_sources.cpp',
  'scene.cpp',
  'stream.cpp',
  'two_tap_scaler.cpp',
  'simd/float_rows.cpp',
  'simd/light.cpp',
  'simd/many_tap.cpp',
  'simd/packing.cpp',
  'simd/pick.cpp',
  'simd/transpose.cpp',
  'simd/two_tap.cpp',
  cpp_args: [
    '-DHWY_WANT_AVX3_DL',
    # SSE4 adds nothing that the loops use, and their tables need a vector size known when compiling.
    '-DHWY_DISABLED_TARGETS=(HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  ],
  dependencies: [core_dep, highway_dep])

cpu_dep = declare_dependency(link_with: cpu_library, dependencies: core_dep)
