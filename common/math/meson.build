math_include = include_directories('.')
math_sources = files(
  'gstclassignment.c',
  'gstclboxgrid.c',
  'gstclmatrix.c',
)
