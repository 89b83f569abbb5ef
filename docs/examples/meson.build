# Programs that use GStreamer's public interface alone. tests/tools/ runs them.
app_dep = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system')
examples = []
foreach name : ['ladder', 'letterbox', 'live_resize']
  examples += executable(name.replace('_', '-'), name + '.cpp',
    dependencies: [gst_deps, app_dep], build_by_default: not get_option('tests').disabled())
endforeach
