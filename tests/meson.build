gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'))
if not gst_check_dep.found() or not gst_app_dep.found()
  subdir_done()
endif

test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'CLVISION_BUILD': meson.project_build_root(),
  'CLVISION_MEDIA': meson.project_build_root() / 'media',
}

subdir('check')
subdir('check/formats')
subdir('fuzz')
subdir('bench')

# These need Debian's python3-opencv, and the clips that tests/run unpacks. Those that compare
# kernels with OpenCV run in both shapes.
both = ['cpu', 'gpu']
python_tests = {
  'parity/test_cascade.py': both,
  'parity/test_gmg.py': both,
  'parity/test_hog.py': both,
  'parity/test_lktrack.py': both,
  'parity/test_redact.py': ['cpu'],
  'parity/test_remap.py': both,
  'parity/test_score_mot.py': ['cpu'],
  'parity/test_stabilize.py': both,
  'parity/test_warp.py': both,
  'usage/test_bindings.py': ['cpu'],
  'usage/test_devices.py': ['cpu'],
  'usage/test_examples.py': ['cpu'],
  'usage/test_manual.py': ['cpu'],
}
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))

foreach name, shapes : python.found() ? python_tests : {}
  foreach shape : shapes
    test(import('fs').stem(name) + '-' + shape, python, suite: name.split('/')[0], depends: plugin,
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files(name)], timeout: 1800,
      env: test_env + {'GST_CL_EMULATE': shape})
  endforeach
endforeach
