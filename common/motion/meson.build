family_sources = files(
  'gstclbackground.c',
  'gstclblobs.c',
  'gstclmask.c',
  'gstclreduce.c',
  'gstclruns.c',
  'gstclscene.c',
  'gstclscenechange.c',
  'gstcltravel.c',
)
family_include = include_directories('.', '../../kernels/motion')
