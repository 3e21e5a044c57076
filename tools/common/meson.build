commands_dep = declare_dependency(include_directories: '.',
  dependencies: [clvision_public_dep, gio_dep],
  link_with: static_library('commands', 'chain.c', 'draft.c', 'inputs.c', 'launch.c', 'progress.c',
    'receipt.c', dependencies: [clvision_public_dep, gio_dep], build_by_default: false))

# Reading and writing video files, with FFmpeg 5.1 or later.
libav_deps = []
has_libav = true
foreach name, version : {'libavcodec': '59.37', 'libavfilter': '8.44', 'libavformat': '59.27',
    'libavutil': '57.28', 'libswresample': '4.7'}
  libav_deps += dependency(name, version: '>= ' + version, include_type: 'system',
    required: get_option('redact-command').enabled())
  has_libav = has_libav and libav_deps[-1].found()
endforeach
if has_libav
  footage_dep = declare_dependency(dependencies: [commands_dep, libav_deps],
    link_with: static_library('footage', 'canvas.c', 'demuxer.c', 'footage.c', 'libav.c',
      'matroska.c', 'movie.c', 'mp4.c', dependencies: [commands_dep, gst_base_dep, libav_deps, math_dep],
      build_by_default: false))
endif

# The site file, and the page on which its shapes are drawn.
site_deps = [commands_dep, families['publish'], dependency('yaml-0.1')]
site_dep = declare_dependency(dependencies: site_deps,
  link_with: static_library('site', 'site.c', 'sitecamera.c', 'siteshapes.c', 'sitevalues.c',
    'sitevision.c', 'yamledit.c', 'yamltree.c', dependencies: site_deps, link_with: support,
    build_by_default: false))
if soup_dep.found()
  drawing_dep = declare_dependency(dependencies: [site_dep, soup_dep],
    link_whole: static_library('drawing', 'drawing.c', 'webserver.c',
      gnome.compile_resources('drawing-files', 'web/files.gresource.xml', source_dir: 'web',
        c_name: 'drawing'),
      dependencies: [site_dep, soup_dep], build_by_default: false))
endif
