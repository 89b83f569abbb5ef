gpu_sources += files('api.cpp', 'device.cpp', 'discovery.cpp', 'lane.cpp')
