gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'))
if not gst_check_dep.found() or not gst_app_dep.found()
  subdir_done()
endif

test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'CLVISION_BUILD': meson.project_build_root(),
  'PYTHONPATH': ':'.join([meson.project_build_root() / 'pypi', meson.current_source_dir() / 'parity']),
  'CLVISION_MEDIA': meson.project_build_root() / 'media',
}

subdir('check')
subdir('check/formats')
subdir('fuzz')
subdir('bench')
if has_networks
  executable('run-network', 'parity/run-network.c', dependencies: vision_dep)
endif

# These need Debian's python3-opencv, and the clips and packages that tests/run unpacks. Those that compare
# kernels with OpenCV run in both shapes.
both = ['cpu', 'gpu']
python_tests = {
  'parity/test_antialias.py': ['cpu'],
  'parity/test_calibrations.py': ['cpu'],
  'parity/test_cascade.py': both,
  'parity/test_gmg.py': ['cpu'],
  'parity/test_hog.py': ['cpu'],
  'parity/test_lktrack.py': both,
  'parity/test_motion.py': ['cpu'],
  'parity/test_remap.py': ['cpu'],
  'parity/test_score_mot.py': ['cpu'],
  'parity/test_stabilize.py': ['cpu'],
  'parity/test_warp.py': ['cpu'],
  'usage/test_bindings.py': ['cpu'],
  'usage/test_devices.py': ['cpu'],
  'usage/test_examples.py': ['cpu'],
  'usage/test_layout.py': ['cpu'],
  'usage/test_manual.py': ['cpu'],
  'usage/test_python.py': ['cpu'],
  'usage/test_release.py': ['cpu'],
  'usage/test_stored_reports.py': ['cpu'],
}
if has_networks
  python_tests += {'parity/test_classify.py': ['cpu'], 'parity/test_detect.py': ['cpu'], 'parity/test_network.py': ['cpu'],
    'usage/test_models.py': ['cpu']}
endif
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))

# For tests/run --slow. Of a file that is in both lists, these are the tests marked slow.
slow_python_tests = {
  'parity/test_antialias.py': ['gpu'],
  'parity/test_cascade.py': both,
  'parity/test_gmg.py': ['gpu'],
  'parity/test_hog.py': ['gpu'],
  'parity/test_motion.py': ['cpu'],
  'parity/test_redact.py': ['cpu'],
  'parity/test_remap.py': ['gpu'],
  'parity/test_warp.py': ['gpu'],
  'usage/test_devices.py': ['cpu'],
}
if has_networks
  slow_python_tests += {'parity/test_classify.py': ['gpu'], 'parity/test_detect.py': ['cpu', 'gpu'],
    'parity/test_network.py': ['gpu']}
endif
if mosquitto_dep.found() and soup_dep.found()
  python_tests += {'usage/test_publish.py': ['cpu']}
  slow_python_tests += {'usage/test_publish.py': ['cpu']}
endif
if has_watch_command and has_networks and mosquitto_dep.found()
  shared_module('bad-disk', 'usage/bad-disk.c')
  foreach name : ['usage/test_watch.py', 'usage/test_watch_page.py']
    python_tests += {name: ['cpu']}
    slow_python_tests += {name: ['cpu']}
  endforeach
endif
if has_watch_command and has_count_command and has_networks and mosquitto_dep.found()
  python_tests += {'usage/test_manual_commands.py': ['cpu']}
  slow_python_tests += {'usage/test_manual_commands.py': ['cpu']}
endif
if has_count_command
  python_tests += {'usage/test_count.py': ['cpu']}
  slow_python_tests += {'usage/test_count.py': ['cpu']}
endif
if has_redact_command
  python_tests += {'usage/test_redact_vision.py': ['cpu']}
endif
foreach part : has_redact_command ? ['command', 'leaks', 'photo', 'video'] : []
  python_tests += {f'usage/test_redact_@part@.py': ['cpu']}
  slow_python_tests += {f'usage/test_redact_@part@.py': ['cpu']}
endforeach

foreach tier, programs : python.found() ? {'': python_tests, 'slow': slow_python_tests} : {}
  foreach name, shapes : programs
    foreach shape : shapes
      split = shape in python_tests.get(name, []) and shape in slow_python_tests.get(name, [])
      marks = tier == '' ? 'not slow' : 'slow'
      test('-'.join([import('fs').stem(name), shape] + (tier == '' ? [] : [tier])), python,
        suite: tier == '' ? name.split('/')[0] : tier, depends: plugin, timeout: 1800,
        args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', '-o', 'markers=slow',
          files(name), split ? ['-m', marks] : []],
        env: test_env + {'GST_CL_EMULATE': shape, 'MALLOC_PERTURB_': '0'})
    endforeach
  endforeach
endforeach
