plugin_sources = files(
  'base/gstclborders.c',
  'base/gstcldelay.c',
  'base/gstcldetector.c',
  'base/gstclelements.c',
  'base/gstcleventfilter.c',
  'base/gstclexif.c',
  'base/gstclfilter.c',
  'base/gstclfloatcaps.c',
  'base/gstclgeometry.c',
  'base/gstcllabelcheck.c',
  'base/gstclmetafilter.c',
  'base/gstclmotionevents.c',
  'base/gstclorientation.c',
  'base/gstclplaces.c',
  'base/gstclpool.c',
  'base/gstclredaction.c',
  'base/gstclsettings.c',
  'base/gstclsharing.c',
  'base/gstclstillobjects.c',
  'base/gstclsubtractor.c',
  'base/gstclupstream.c',
  'base/gstclwindowdetector.c',
  'gstclcascade.c',
  'gstclgmg.c',
  'gstclhog.c',
  'gstcllktrack.c',
  'gstclmotion.c',
  'gstcloverlay.c',
  'gstclpublish.c',
  'gstclredact.c',
  'gstclremap.c',
  'gstclreplay.c',
  'gstclreport.c',
  'gstclstabilize.c',
  'gstclwarp.c',
  'gstclzones.c',
  'plugin.c',
)
plugin_args = ['-DVERSION="@0@"'.format(meson.project_version())]
if has_networks
  plugin_sources += files('base/gstclnetsettings.c', 'gstclclassify.c', 'gstcldetect.c')
  plugin_args += '-DHAVE_NETWORKS'
endif

plugin = shared_module('gstclvision', plugin_sources, model_resources,
  c_args: plugin_args,
  # A module may leave symbols undefined, which would show only when it is loaded.
  link_args: get_option('b_lundef') ? cc.get_supported_link_arguments('-Wl,--no-undefined') : [],
  include_directories: 'base', dependencies: [vision_dep, gst_base_dep],
  gnu_symbol_visibility: 'hidden',
  install_rpath: '$ORIGIN/..',
  install: true, install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()
