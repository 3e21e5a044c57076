foreach name : ['calibration', 'cascade', 'hog', 'input', 'map', 'tree']
  test('formats-' + name,
    executable('test-formats-' + name, name + '.c',
      dependencies: [formats_dep, gst_check_dep, gio_dep, math_dep]),
    suite: 'formats', timeout: 300,
    env: {'GST_PLUGIN_SYSTEM_PATH_1_0': '', 'CK_DEFAULT_TIMEOUT': '120',
      'GST_REGISTRY': meson.current_build_dir() / 'registry.bin'})
endforeach
