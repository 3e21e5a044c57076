commands_dep = declare_dependency(include_directories: '.', dependencies: clvision_public_dep,
  link_with: static_library('commands', 'launch.c', dependencies: clvision_public_dep))
