commands_dep = declare_dependency(include_directories: '.',
  dependencies: [clvision_public_dep, gio_dep],
  link_with: static_library('commands', 'chain.c', 'draft.c', 'inputs.c', 'launch.c', 'progress.c',
    'receipt.c', dependencies: [clvision_public_dep, gio_dep], build_by_default: false))

# Reading video files, with FFmpeg 5.1 or later.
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
      'matroska.c', 'mp4.c', dependencies: [commands_dep, gst_base_dep, libav_deps, math_dep],
      build_by_default: false))
endif
