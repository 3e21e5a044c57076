subdir('math')

# The installed library: context, memory and metas.
library_include = [include_directories('cl', 'include', 'meta'), math_include]
library_deps = [gst_dep, gst_video_dep, opencl_dep, math_dep]
private_args = ['-DGST_CL_PRIVATE_API']

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.26',
  required: get_option('analytics'))
if analytics_dep.found()
  private_args += '-DHAVE_ANALYTICS'
endif

# Hidden, and so linked into both the library and the plugin.
support = static_library('gstclsupport', 'cl/gstclprivate.c', 'cl/gstclstatus.c',
  'meta/gstcllabels.c', 'meta/gstclpicturehistory.c', math_sources,
  include_directories: library_include, c_args: private_args, dependencies: library_deps, gnu_symbol_visibility: 'hidden')

public_headers = files(
  'cl/gstclapi.h',
  'cl/gstclcontext.h',
  'cl/gstclmemory.h',
  'include/gst/cl/cl.h',
  'meta/gstclattribute.h',
  'meta/gstclcameramotionmeta.h',
  'meta/gstcldescriptormeta.h',
  'meta/gstcleventmeta.h',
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
  'meta/gstclanalytics.c',
  'meta/gstclattribute.c',
  'meta/gstclcameramotionmeta.c',
  'meta/gstclcropmeta.c',
  'meta/gstcldescriptormeta.c',
  'meta/gstcleventlog.c',
  'meta/gstcleventmeta.c',
  'meta/gstclmaskmeta.c',
  'meta/gstclmetachange.c',
  'meta/gstclmetaprivate.c',
  'meta/gstclobjectmeta.c',
  'meta/gstcloriginmeta.c',
  'meta/gstcloutlinemeta.c',
  'meta/gstclpointmeta.c',
  'meta/gstclregionmeta.c',
)
clvision_library = shared_library('gstclvision-1.0', library_sources,
  c_args: private_args, include_directories: library_include,
  dependencies: [library_deps, analytics_dep], link_with: support,
  gnu_symbol_visibility: 'hidden', version: meson.project_version(), soversion: 0, install: true)

# As applications see the library, and as the plugin and its tests do.
clvision_public_dep = declare_dependency(link_with: clvision_library,
  include_directories: library_include, dependencies: library_deps)
clvision_dep = declare_dependency(compile_args: private_args,
  dependencies: [clvision_public_dep, analytics_dep])
meson.override_dependency('gstreamer-clvision-1.0', clvision_public_dep)

install_headers(public_headers, subdir: 'gstreamer-1.0/gst/cl')
import('pkgconfig').generate(clvision_library, filebase: 'gstreamer-clvision-1.0',
  name: 'gst-clvision', description: 'Context, memory and metadata of the OpenCL vision elements',
  subdirs: 'gstreamer-1.0', requires: [gst_dep, gst_video_dep, opencl_dep])

introspection = get_option('introspection')
has_typelib = (dependency('gobject-introspection-1.0', required: introspection).found()
  and find_program('g-ir-scanner', required: introspection).found())
if introspection.auto()
  # The scanner runs the library, which it cannot do for these builds.
  has_typelib = has_typelib and not meson.is_cross_build() and get_option('b_sanitize') == 'none'
endif
if has_typelib
  # Metas cannot be registered before gst_init(). No plugin is needed.
  gir_init = ('extern void gst_init (int *, char ***);'
    + 'g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE); gst_init (NULL, NULL);')
  gir_args = ['--add-init-section=' + gir_init]
  foreach handle : ['cl_command_queue', 'cl_context', 'cl_device_id', 'cl_event', 'cl_mem']
    gir_args += '-D@0@=gpointer'.format(handle)
  endforeach
  gnome.generate_gir(clvision_library, sources: [public_headers, library_sources],
    namespace: 'GstCl', nsversion: '1.0', identifier_prefix: 'GstCl', symbol_prefix: 'gst_cl',
    includes: ['Gst-1.0', 'GstVideo-1.0'], header: 'gst/cl/cl.h',
    export_packages: 'gstreamer-clvision-1.0', extra_args: gir_args,
    fatal_warnings: get_option('werror'), install: true)
endif

summary({'GstAnalytics': analytics_dep.found(), 'typelib': has_typelib}, bool_yn: true)

# The plugin's own. A family sees the headers of those that it stands on, and no others.
queue_include = include_directories('../kernels/cl')
families = {
  'formats': formats_dep,
  'meta': clvision_dep,
  'queue': declare_dependency(
    link_with: static_library('gstclqueue',
      'cl/gstclbatcher.c', 'cl/gstclcommands.c', 'cl/gstcldispatch.c',
      'cl/gstclexternal.c', 'cl/gstclissuer.c',
      'cl/gstcljoint.c', 'cl/gstcljointplan.c', 'cl/gstcljointsource.c',
      'cl/gstclpoclcache.c', 'cl/gstclpoclgrids.c', 'cl/gstclprofile.c', 'cl/gstclprogram.c',
      'cl/gstclqueue.c', 'cl/gstclshared.c',
      include_directories: queue_include, dependencies: [clvision_dep, gio_dep],
      link_with: support, gnu_symbol_visibility: 'hidden'),
    include_directories: queue_include, dependencies: [clvision_dep, gio_dep, dependency('dl')]),
}
foundations = [
  ['picture', ['queue']],
  ['draw', ['picture']],
  ['geometry', ['picture', 'formats']],
  ['report', ['meta', 'formats']],
  ['publish', ['report']],
  ['net', ['queue', 'formats']],
  ['flow', ['picture']],
  ['motion', ['picture']],
  ['detect', ['geometry']],
  ['infer', ['detect', 'net']],
  ['stabilize', ['picture']],
  ['track', ['flow']],
  ['redact', ['draw', 'track']],
]
vision_deps = []
foreach entry : foundations
  family_deps = []
  foreach name : entry[1]
    family_deps += families[name]
  endforeach
  subdir(entry[0])
  families += {entry[0]: declare_dependency(
    link_with: family_sources.length() == 0 ? [] : static_library('gstcl' + entry[0], family_sources,
      include_directories: family_include, dependencies: family_deps,
      gnu_symbol_visibility: 'hidden'),
    include_directories: family_include, dependencies: family_deps)}
  vision_deps += families[entry[0]]
endforeach
vision_dep = declare_dependency(dependencies: vision_deps,
  link_whole: static_library('gstclkernels', kernel_resources, dependencies: gio_dep))

# gstcltransport.c looks for it beside the library.
if soup_dep.found()
  shared_module('gstclvision-webhook', 'publish/gstclurl.c', 'publish/gstclwebhook.c',
    include_directories: formats_inc,
    dependencies: [gst_dep, soup_dep], gnu_symbol_visibility: 'hidden', install: true)
endif
