if not get_option('tools').disabled()
  # The library does not export its choice of device, so the tool has its own copy of that code.
  executable('gst-clvision-devices', 'devices.c', '../common/cl/gstcldevice.c',
    'check/check.c', 'check/files.c', 'check/scene.c', 'check/trials.c', 'check/try.c',
    dependencies: [clvision_public_dep, gio_dep], link_with: support,
    install_rpath: '$ORIGIN/..' / get_option('libdir'), install: true)
  if has_networks
    install_data('gst-clvision-models', install_dir: get_option('bindir'))
  endif
endif
subdir('common')
subdir('redact')
subdir('watch')
subdir('count')
