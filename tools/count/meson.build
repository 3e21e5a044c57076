wanted = get_option('count-command').require(
  has_networks and has_libav and soup_dep.found() and not get_option('tools').disabled(),
  error_message: 'gst-clvision-count needs FFmpeg\'s libraries, and the options http, networks and tools')
swscale_dep = dependency('libswscale', include_type: 'system', required: wanted)
has_count_command = swscale_dep.found()
summary({'gst-clvision-count': has_count_command}, bool_yn: true)

if has_count_command
  executable('gst-clvision-count', 'batch.c', 'collector.c', 'draw.c', 'figures.c', 'html.c', 'main.c',
    'output.c', 'plan.c', 'report.c', 'result.c', 'series.c', 'survey.c', 'tables.c', 'thumbnail.c',
    'video.c',
    gnome.compile_resources('report-files', 'files.gresource.xml', c_name: 'report'),
    c_args: '-DVERSION="@0@"'.format(meson.project_version()),
    dependencies: [drawing_dep, families['track'], footage_dep, math_dep, swscale_dep],
    link_with: support, install_rpath: '$ORIGIN/..' / get_option('libdir'), install: true)
  install_man('gst-clvision-count.1')
endif
