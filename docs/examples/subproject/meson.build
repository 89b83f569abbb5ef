# An application with zescale linked into it. Put zescale's sources in subprojects/zescale.
project('application', 'cpp')

zescale = subproject('zescale', default_options: ['default_library=static', 'tests=disabled'])

executable('application', 'main.cpp',
  link_with: zescale.get_variable('zescale_plugin'),
  dependencies: dependency('gstreamer-1.0', include_type: 'system'))
