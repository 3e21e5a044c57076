family_sources = files(
  'gstclattributecells.c',
  'gstclclassfile.c',
  'gstclcsvrow.c',
  'gstcllinefile.c',
  'gstcllinereader.c',
  'gstclrecord.c',
  'gstclrecordtext.c',
  'gstclreportattach.c',
  'gstclreportcolumns.c',
  'gstclreportcursor.c',
  'gstclreportfields.c',
  'gstclreportframe.c',
  'gstclreportindex.c',
  'gstclreportjson.c',
  'gstclreportobject.c',
  'gstclreportreader.c',
  'gstclreportrows.c',
  'gstclreporttable.c',
)
family_include = include_directories('.')
family_deps += dependency('json-glib-1.0')
