subdir('reference')
if have_plugin
  subdir('bench')
endif
if get_option('tests').disabled()
  subdir_done()
endif

subdir('support')
subdir('devices')
subdir('core')
subdir('cpu')
subdir('conformance')
subdir('runtime')
if not have_plugin
  subdir_done()
endif

subdir('gpu')
subdir('gst')
subdir('load')
subdir('fuzz')
subdir('tools')
