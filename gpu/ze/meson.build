gpu_sources += files('api.cpp', 'device.cpp', 'discovery.cpp', 'import.cpp', 'lane.cpp', 'recording.cpp')
