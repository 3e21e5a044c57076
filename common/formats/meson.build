formats_sources = files(
  'gstclcalibration.c',
  'gstclcalibrationfields.c',
  'gstclcameralens.c',
  'gstclcamerareader.c',
  'gstclcascademodel.c',
  'gstclfilekind.c',
  'gstclhogmodel.c',
  'gstclinput.c',
  'gstclmapfile.c',
  'gstclmapplane.c',
  'gstclnode.c',
  'gstclnumbers.c',
  'gstclstockcascades.c',
  'gstcltree.c',
  'gstcltreejson.c',
  'gstcltreexml.c',
  'gstcltreeyaml.c',
)
formats_inc = include_directories('.')
formats_libraries = [
  gst_dep,
  gio_dep,
  math_dep,
  dependency('libxml-2.0', include_type: 'system'),
  dependency('yaml-0.1'),
  dependency('json-glib-1.0'),
]

formats_dep = declare_dependency(
  link_with: static_library('gstclformats', formats_sources,
    dependencies: formats_libraries,
    gnu_symbol_visibility: 'hidden',
    pic: true),
  include_directories: formats_inc,
  dependencies: gst_dep)
