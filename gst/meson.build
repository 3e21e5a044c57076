plugin_sources = files(
  'gstclelements.c',
  'gstclfilter.c',
  'gstcllinefile.c',
  'gstclpool.c',
  'gstclrecord.c',
  'gstclreport.c',
  'gstclsettings.c',
  'gstclsharing.c',
  'plugin.c',
)

plugin = shared_module('gstclvision', plugin_sources,
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  dependencies: [vision_dep, gst_base_dep, dependency('json-glib-1.0')],
  gnu_symbol_visibility: 'hidden',
  install: true, install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()
