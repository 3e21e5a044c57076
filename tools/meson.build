if not get_option('tools').disabled()
  # The library does not export its choice of device, so the tool has its own copy of that code.
  executable('gst-clvision-devices', 'devices.c', '../common/cl/gstcldevice.c',
    include_directories: library_include, dependencies: library_deps, link_with: support,
    install: true)
endif
