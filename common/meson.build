# The installed library: context, memory and metas.
library_include = include_directories('cl', 'meta')
library_deps = [gst_dep, gst_video_dep, opencl_dep, math_dep]

# Hidden, and so linked into both the library and the plugin.
support = static_library('gstclsupport', 'cl/gstclprivate.c', 'cl/gstclstatus.c',
  dependencies: library_deps, gnu_symbol_visibility: 'hidden')

public_headers = files(
  'cl/gstclapi.h',
  'cl/gstclcontext.h',
  'cl/gstclmemory.h',
  'meta/gstcldescriptormeta.h',
  'meta/gstclmaskmeta.h',
  'meta/gstclobjectmeta.h',
  'meta/gstclpointmeta.h',
)
library_sources = files(
  'cl/gstclblock.c',
  'cl/gstclcontext.c',
  'cl/gstcldevice.c',
  'cl/gstclmemory.c',
  'meta/gstcldescriptormeta.c',
  'meta/gstclmaskmeta.c',
  'meta/gstclmetaprivate.c',
  'meta/gstclmirror.c',
  'meta/gstclobjectmeta.c',
  'meta/gstcloriginmeta.c',
  'meta/gstclpointmeta.c',
)
clvision_library = shared_library('gstclvision-1.0', library_sources,
  include_directories: library_include, dependencies: library_deps, link_with: support,
  gnu_symbol_visibility: 'hidden', version: '0.1.0', install: true)
clvision_dep = declare_dependency(link_with: clvision_library,
  include_directories: library_include, dependencies: library_deps)

install_headers(public_headers, subdir: 'gstreamer-1.0/gst/cl')
import('pkgconfig').generate(clvision_library, filebase: 'gstreamer-clvision-1.0',
  name: 'gst-clvision', description: 'Context, memory and metadata of the OpenCL vision elements',
  subdirs: 'gstreamer-1.0', requires: [gst_dep, opencl_dep])

# The plugin's own: queues, kernels and operations.
vision_include = [kernels_include, include_directories('vision')]
vision_sources = files(
  'cl/gstclframe.c',
  'cl/gstclprofile.c',
  'cl/gstclprogram.c',
  'cl/gstclqueue.c',
  'vision/gstclbackground.c',
  'vision/gstclblobs.c',
  'vision/gstclcamera.c',
  'vision/gstclcanvas.c',
  'vision/gstclcascadenodes.c',
  'vision/gstclcascadesearch.c',
  'vision/gstclcorners.c',
  'vision/gstcldrawing.c',
  'vision/gstclflow.c',
  'vision/gstclfont.c',
  'vision/gstclgray.c',
  'vision/gstclgrouping.c',
  'vision/gstclhogsearch.c',
  'vision/gstcllocator.c',
  'vision/gstclmapping.c',
  'vision/gstclmask.c',
  'vision/gstclmatrix.c',
  'vision/gstclpointtracks.c',
  'vision/gstclpositions.c',
  'vision/gstclpyramid.c',
  'vision/gstclsampler.c',
  'vision/gstclspacing.c',
  'vision/gstclsweep.c',
  'vision/gstcltrails.c',
)
vision_deps = [clvision_dep, gio_dep, formats_dep]
vision_dep = declare_dependency(
  link_with: static_library('gstclvision-operations', vision_sources, kernel_resources,
    include_directories: vision_include, dependencies: vision_deps, link_with: support,
    gnu_symbol_visibility: 'hidden'),
  include_directories: vision_include, dependencies: vision_deps)
