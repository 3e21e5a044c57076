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

# These need Debian's python3-opencv, and the clips that tests/run unpacks. Those under parity/ run
# with both kernel shapes.
python_tests = [
  'parity/test_cascade.py',
  'parity/test_gmg.py',
  'parity/test_hog.py',
  'parity/test_lktrack.py',
  'parity/test_redact.py',
  'parity/test_remap.py',
  'parity/test_score_mot.py',
  'parity/test_stabilize.py',
  'parity/test_warp.py',
  'usage/test_bindings.py',
  'usage/test_examples.py',
  'usage/test_manual.py',
]
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))

foreach name : python.found() ? python_tests : []
  folder = name.split('/')[0]
  foreach shape : folder == 'parity' ? ['cpu', 'gpu'] : ['cpu']
    test(import('fs').stem(name) + '-' + shape, python, suite: folder, depends: plugin, timeout: 1800,
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files(name)],
      env: test_env + {'GST_CL_EMULATE': shape})
  endforeach
endforeach
