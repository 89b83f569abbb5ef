# An application with zescale linked into it. Put zescale's sources in subprojects/zescale.
project('application', 'cpp')

executable('application', 'main.cpp',
  dependencies: dependency('gstzescale', fallback: 'zescale', static: true))
