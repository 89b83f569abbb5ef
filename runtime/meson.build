runtime_dep = core_dep
