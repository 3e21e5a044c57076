has_watch_command = get_option('watch-command').require(
  soup_dep.found() and not get_option('tools').disabled(),
  error_message: 'gst-clvision-watch needs the options http and tools').allowed()
summary({'gst-clvision-watch': has_watch_command}, bool_yn: true)

if has_watch_command
  executable('gst-clvision-watch', 'analysis.c', 'camera.c', 'connection.c', 'decoder.c',
    'discovery.c', 'disk.c', 'feed.c', 'health.c', 'history.c', 'main.c', 'metrics.c', 'outputs.c',
    'page.c', 'recorder.c', 'storage.c', 'trial.c', 'watch.c',
    gnome.compile_resources('page-files', 'web/files.gresource.xml', source_dir: 'web', c_name: 'page'),
    c_args: '-DVERSION="@0@"'.format(meson.project_version()),
    dependencies: [drawing_dep, math_dep, dependency('gstreamer-rtsp-1.0', version: gst_version)], link_with: support,
    install_rpath: '$ORIGIN/..' / get_option('libdir'), install: true)
  install_man('gst-clvision-watch.1')
  subdir('systemd')
endif
