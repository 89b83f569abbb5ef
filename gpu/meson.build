gpu_dep = core_dep
