family_sources = files(
  'gstclcorners.c',
  'gstclegomotion.c',
  'gstclflow.c',
  'gstclinterlace.c',
  'gstclmotionfit.c',
  'gstclpointgrid.c',
  'gstclpointtracks.c',
  'gstclpyramid.c',
)
family_include = include_directories('.', '../../kernels/flow')
