family_sources = files(
  'gstclclassfile.c',
  'gstclcsvrow.c',
  'gstcllinefile.c',
  'gstcllinereader.c',
  'gstclrecord.c',
  'gstclrecordtext.c',
  'gstclreportattach.c',
  'gstclreportfields.c',
  'gstclreportframe.c',
  'gstclreportreader.c',
  'gstclreportrows.c',
)
family_include = include_directories('.')
family_deps += dependency('json-glib-1.0')
