configure_file(input: 'gst-clvision-watch@.service.in', output: 'gst-clvision-watch@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir'),
    'plugindir': get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'},
  install_dir: 'lib/systemd/system')
