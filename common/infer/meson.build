family_sources = not has_networks ? [] : files(
  'gstclinference.c',
)
family_include = include_directories('.', '../../kernels/infer')
