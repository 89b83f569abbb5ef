subdir('reference')
subdir('bench')
if get_option('tests').disabled()
  subdir_done()
endif

subdir('support')
subdir('devices')
subdir('core')
subdir('conformance')
subdir('gpu')
subdir('runtime')
subdir('gst')
subdir('tools')
