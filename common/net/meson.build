family_sources = not has_networks ? [] : files(
  'gstclnet.c',
  'gstclnetcheck.c',
  'gstclnetfuse.c',
  'gstclnetlaunchcpu.c',
  'gstclnetlaunchgpu.c',
  'gstclnetlayout.c',
  'gstclnetonnx.c',
  'gstclnetplan.c',
  'gstclnetschedule.c',
  'gstclnetview.c',
  'gstclnetweights.c',
)
family_include = include_directories('.', '../../kernels/net')
