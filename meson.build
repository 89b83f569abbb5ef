project('zescale', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
root_include = include_directories('.')
add_project_arguments('-DZESCALE_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden', '-fvisibility-inlines-hidden', language: 'cpp')

threads_dep = dependency('threads')
glib_dep = dependency('glib-2.0', include_type: 'system')
gst_version = '>= 1.22'
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: gst_version, include_type: 'system')
endforeach

subdir('core')
subdir('cpu')
subdir('kernels')
subdir('gpu')
subdir('runtime')
subdir('gst')
subdir('tools')
subdir('tests')
