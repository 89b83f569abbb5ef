kernel_timing_dep = declare_dependency(dependencies: gpu_dep,
  link_with: static_library('kernel-timing', 'timing/kernel_timing.cpp', dependencies: gpu_dep))

zescale_info = executable('zescale-info',
  'info/checks.cpp', 'info/json.cpp', 'info/main.cpp', 'info/survey.cpp', 'info/text.cpp',
  dependencies: [runtime_dep, kernel_timing_dep, glib_dep], install: true)

# The zescale command. Without libvips there is none, and without the plugin it reads no video.
command_deps = [dependency('vips', version: '>= 8.14', required: false, include_type: 'system'),
  dependency('lcms2', required: false, include_type: 'system')]
avformat_dep = dependency('libavformat', required: false, include_type: 'system')
command_reads_video = have_plugin and avformat_dep.found()
have_command = command_deps[0].found() and command_deps[1].found() and not meson.is_subproject()
example_buildable = have_command and command_reads_video

if have_command
  command_parts = ['arguments', 'batch_list', 'batch_run', 'console', 'file_type', 'files', 'main',
    'task', 'picture/image', 'picture/picture', 'picture/read', 'picture/scale', 'picture/scaler',
    'picture/tags', 'picture/write']
  if command_reads_video
    command_deps += [gst_deps, dependency('dl'), threads_dep,
      avformat_dep.partial_dependency(compile_args: true)]
    command_parts += ['video/contents', 'video/decoder', 'video/encoder', 'video/header',
      'video/pipeline', 'video/poster', 'video/sound', 'video/transcode', 'video/watchdog']
  else
    command_parts += 'video/absent'
  endif
  command_sources = []
  foreach name : command_parts
    command_sources += files('zescale' / name + '.cpp')
  endforeach
  plugin_dir = get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'
  library_dir = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
  # It only passes pixels on, so -O1 is enough, and builds sooner.
  zescale_run = executable('zescale', command_sources, dependencies: [command_deps, libzescale_dep],
    cpp_args: '-DZESCALE_PLUGIN_DIR="@0@"'.format(plugin_dir), override_options: 'optimization=1',
    install: true, install_rpath: library_dir)
  # Its name in release 0.1.0, which did not install it.
  old_command_name = custom_target('zescale-run', output: 'zescale-run', depends: zescale_run,
    command: ['ln', '-sf', 'zescale', '@OUTPUT@'], build_by_default: true)
  install_man('zescale/zescale.1')
endif
