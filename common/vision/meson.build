# The plugin's own: queues, kernels and operations.
vision_include = [kernels_include, include_directories('.')]
vision_sources = files(
  '../cl/gstclframe.c',
  '../cl/gstclprofile.c',
  '../cl/gstclprogram.c',
  '../cl/gstclqueue.c',
  'gstclbackground.c',
  'gstclblobs.c',
  'gstclcamera.c',
  'gstclcanvas.c',
  'gstclcascadenodes.c',
  'gstclcascadesearch.c',
  'gstclcorners.c',
  'gstcldrawing.c',
  'gstclflow.c',
  'gstclfont.c',
  'gstclgray.c',
  'gstclgrouping.c',
  'gstclhogsearch.c',
  'gstcllocator.c',
  'gstclmapping.c',
  'gstclmask.c',
  'gstclmatrix.c',
  'gstclpointtracks.c',
  'gstclpositions.c',
  'gstclpyramid.c',
  'gstclsampler.c',
  'gstclspacing.c',
  'gstclsweep.c',
  'gstcltrails.c',
)
vision_deps = [clvision_dep, gio_dep, formats_dep]
vision_dep = declare_dependency(
  link_with: static_library('gstclvision-operations', vision_sources, kernel_resources,
    include_directories: vision_include, dependencies: vision_deps, link_with: support,
    gnu_symbol_visibility: 'hidden'),
  include_directories: vision_include, dependencies: vision_deps)
