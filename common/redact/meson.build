family_sources = files(
  'gstclconceal.c',
  'gstclcoverage.c',
  'gstclcoverplan.c',
  'gstclheldobjects.c',
  'gstclkepttracks.c',
)
family_include = include_directories('.', '../../kernels/redact')
