project('gst-clvision', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wmissing-prototypes', '-Wshadow', '-Wvla', '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    # OpenCV's results depend on each product being rounded.
    '-ffp-contract=off'),
  language: 'c')

gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
gio_dep = dependency('gio-2.0')
math_dep = cc.find_library('m', required: false)
opencl_dep = dependency('OpenCL')
opencv_dep = dependency('opencv4', 'opencv5', required: false, include_type: 'system')
gnome = import('gnome')

subdir('kernels')
subdir('common/formats')
subdir('common')
subdir('models')
subdir('gst')
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')
subdir('tools')
subdir('python')
subdir('examples')
if not get_option('tests').disabled()
  subdir('tests')
endif
