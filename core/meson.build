core_dep = declare_dependency(include_directories: root_include, dependencies: threads_dep)
