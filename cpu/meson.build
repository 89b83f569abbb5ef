cpu_dep = core_dep
