# A module's name, then its file and what is defined for it.
kernel_table = {
  'bilinear_image': ['fused/sampler.cl', 'ALPHA'],
  'bilinear_array': ['fused/sampler.cl', ['READ_ARRAY', 'ALPHA']],
  'bilinear_bytes': ['fused/bilinear.cl'],
  'bilinear_pixels': ['fused/bilinear.cl', ['PIXELS', 'ALPHA']],
  'bilinear_deep': ['fused/bilinear.cl', 'DEEP'],
  'bilinear_colour': ['fused/bilinear.cl', ['DEEP', 'COLOUR']],
  'bilinear_tiled': ['fused/bilinear.cl', ['READ_TILES', 'ALPHA']],
  'separable_bytes': ['fused/separable.cl'],
  'separable_alpha': ['fused/separable.cl', 'ALPHA'],
  'separable_deep': ['fused/separable.cl', 'DEEP'],
  'separable_colour': ['fused/separable.cl', ['DEEP', 'COLOUR']],
  'separable_tiled': ['fused/separable.cl', ['READ_TILES', 'ALPHA']],
  'gather_buffer': ['gather.cl'],
  'gather_tiled': ['gather.cl', 'READ_TILES'],
  'first_axis_buffer': ['first_axis.cl'],
  'first_axis_tiled': ['first_axis.cl', 'READ_TILES'],
  'second_axis': ['second_axis.cl'],
  'colour_gather_buffer': ['colour.cl'],
  'colour_gather_tiled': ['colour.cl', 'READ_TILES'],
  'colour_second_axis': ['colour.cl', 'READ_SUMS'],
  'finish': ['finish.cl'],
  'transfer': ['transfer.cl'],
  'words': ['words.cl'],
  'copy': ['copy.cl'],
  'block_copy': ['block_copy.cl'],
  'media_copy': ['media_copy.cl'],
}
kernel_headers = files('cell.h', 'colour_steps.h', 'copy.h', 'gather.h', 'parameters.h', 'pixel.h',
  'second_axis.h', 'source.h', 'span.h', 'sum.h', 'surface.h', 'tiles.h', 'transfer.h')
kernel_headers += files('fused/kernel.h', 'fused/parameters.h', 'fused/patch.h', 'fused/samples.h',
  'fused/store.h', 'fused/two_taps.h')

level_zero = get_option('level-zero')
cuda = get_option('cuda')
clang = find_program('clang-15', 'clang', required: level_zero.enabled() or cuda.enabled())
llvm_spirv = find_program('llvm-spirv-15', 'llvm-spirv', required: level_zero)
have_level_zero = (clang.found() and llvm_spirv.found()
  and cpp.has_header('level_zero/ze_api.h', required: level_zero))
have_cuda = clang.found() and cuda.allowed()
have_opencl = cpp.has_header('CL/cl.h', required: get_option('opencl'))

embed = find_program('embed.py')
kernel_sources = []
kernel_spirv = []
kernel_ptx = []
foreach name, recipe : kernel_table
  source = custom_target(name + '.cl',
    input: recipe[0],
    output: name + '.cl',
    depend_files: kernel_headers,
    command: [embed, 'flatten', '@OUTPUT@', '@INPUT@', recipe.get(1, [])])
  kernel_sources += source
  if have_level_zero
    # Left for the driver to optimise: llvm-spirv turns clang's optimised code into invalid SPIR-V.
    # Pedantic, because OpenCL drivers compile the same source and lack Clang's extensions.
    bitcode = custom_target(name + '.bc',
      input: source,
      output: name + '.bc',
      command: [clang, '-c', '-cl-std=CL1.2', '-target', 'spir64', '-O2', '-emit-llvm',
        '-Xclang', '-disable-llvm-passes', '-pedantic-errors',
        '-cl-no-stdinc', '-include', 'opencl-c.h', '-D__opencl_c_images=1', '-DWORD_STORES',
        '@INPUT@', '-o', '@OUTPUT@'])
    kernel_spirv += custom_target(name + '.spv',
      input: bitcode,
      output: name + '.spv',
      command: [llvm_spirv, '--spirv-max-version=1.2',
        '--spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_media_block_io', '@INPUT@', '-o', '@OUTPUT@'])
  endif
  # CUDA has no images here, no tiles and none of Intel's block I/O.
  if (have_cuda and name.split('_')[-1] not in ['image', 'array', 'tiled']
      and not name.endswith('_copy'))
    # The driver compiles this for any card from Maxwell on. Left alone, Clang would take
    # the PTX version from a toolkit that happens to be installed, and spend two registers on a
    # pointer to local memory.
    kernel_ptx += custom_target(name + '.ptx',
      input: [source, 'ptx_builtins.h'],
      output: name + '.ptx',
      command: [clang, '-S', '-cl-std=CL1.2', '-target', 'nvptx64-nvidia-cuda', '-march=sm_50',
        '-Xclang', '-target-feature', '-Xclang', '+ptx60', '--cuda-path=/nonexistent', '-nogpulib', '-O2',
        '-Xclang', '-fcuda-short-ptr', '-mllvm', '--nvptx-short-ptr',
        '-cl-no-stdinc', '-include', '@INPUT1@', '@INPUT0@', '-o', '@OUTPUT@'])
  endif
endforeach

kernel_modules = custom_target('modules.cpp',
  input: kernel_sources + kernel_spirv + kernel_ptx,
  output: 'modules.cpp',
  command: [embed, 'table', '@OUTPUT@', '@INPUT@'])
