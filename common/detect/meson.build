family_sources = files(
  'gstclcascadenodes.c',
  'gstclcascadesearch.c',
  'gstclgrouping.c',
  'gstclhogsearch.c',
  'gstclhogweights.c',
  'gstclmaskareas.c',
  'gstclupright.c',
  'gstclwindowsearch.c',
)
family_include = include_directories('.', '../../kernels/detect')
if has_networks
  family_sources += files('gstclforeground.c')
endif
