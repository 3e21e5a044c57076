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
  'meta/gstcloriginmeta.h',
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

subdir('vision')
