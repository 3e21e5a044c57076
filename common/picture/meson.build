family_sources = files(
  'gstclareas.c',
  'gstclconvert.c',
  'gstclcuda.c',
  'gstclforeign.c',
  'gstclframe.c',
  'gstclgray.c',
  'gstclimport.c',
  'gstclview.c',
)
family_include = include_directories('.', '../../kernels/picture')
