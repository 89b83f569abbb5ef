# GStreamer 1.24 and later.
analytics_dep = dependency('gstreamer-analytics-1.0', required: false, include_type: 'system')
if analytics_dep.found()
  analytics_dep = declare_dependency(dependencies: analytics_dep,
    compile_args: '-DZESCALE_HAVE_ANALYTICS')
endif

allocators_dep = dependency('gstreamer-allocators-1.0', version: gst_version, include_type: 'system')

plugin_sources = files(
  'allocator.cpp',
  'analytics.cpp',
  'batch.cpp',
  'batcher.cpp',
  'caps.cpp',
  'choose_caps.cpp',
  'choose_colour.cpp',
  'choose_size.cpp',
  'dma_buf_input.cpp',
  'engine.cpp',
  'enums.cpp',
  'errors.cpp',
  'frames.cpp',
  'framing.cpp',
  'in_flight.cpp',
  'intake.cpp',
  'ladder.cpp',
  'ladder_element.cpp',
  'mapped_buffer.cpp',
  'metas.cpp',
  'orientation.cpp',
  'outlet.cpp',
  'overlays.cpp',
  'plain_element.cpp',
  'plugin.cpp',
  'pools.cpp',
  'rare_format.cpp',
  'regions.cpp',
  'rung.cpp',
  'scale_element.cpp',
  'scale_meta.cpp',
  'scaler.cpp',
  'settings.cpp',
  'tensor_element.cpp',
  'tensor_shape.cpp',
  'video_format.cpp',
)

plugin_map = files('plugin.map')
zescale_plugin = library('gstzescale', plugin_sources,
  dependencies: [runtime_dep, gst_deps, allocators_dep, analytics_dep],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map',
  link_depends: plugin_map,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
