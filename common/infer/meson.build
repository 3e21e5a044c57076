family_sources = not has_networks ? [] : files(
  'gstclboxhead.c',
  'gstclboxlayout.c',
  'gstclcrops.c',
  'gstcldecodedboxes.c',
  'gstclfamily.c',
  'gstclformula.c',
  'gstclinference.c',
  'gstclmodel.c',
  'gstclnetsearch.c',
  'gstclrawboxes.c',
  'gstclrunner.c',
  'gstclselection.c',
  'gstcltrace.c',
  'gstcltracer.c',
  'gstclverifier.c',
)
family_include = include_directories('.', '../../kernels/infer')
