family_sources = files(
  'gstclborder.c',
  'gstclboxfilter.c',
  'gstclboxflow.c',
  'gstclcandidates.c',
  'gstclfollower.c',
  'gstclhabits.c',
  'gstcllooks.c',
  'gstclobjecttracks.c',
  'gstclsceneflow.c',
  'gstcltally.c',
  'gstcltrack.c',
  'gstclvisitors.c',
)
family_include = include_directories('.', '../../kernels/track')
