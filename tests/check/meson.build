# Each of these runs with the CPU's kernel shapes, and with the GPU's shapes and separate memory.
device_tests = [
  'carry',
  'cascade',
  'chains',
  'context',
  'detector',
  'faults',
  'flow',
  'follow',
  'frames',
  'gmg',
  'hog',
  'lktrack',
  'lookahead',
  'memory',
  'meta',
  'motion',
  'overlay',
  'redact',
  'remap',
  'report',
  'running',
  'stabilize',
  'warp',
]

support_dep = declare_dependency(
  link_with: static_library('testsupport', 'support.c',
    dependencies: [clvision_dep, gst_check_dep]),
  dependencies: [vision_dep, gst_check_dep, gst_app_dep, dependency('gstreamer-controller-1.0')])

# The suite 'running' defines an OpenCL function, for the plugin to find first.
foreach name : device_tests
  program = executable('test-' + name, name + '.c', dependencies: support_dep,
    export_dynamic: name == 'running')
  foreach shape : ['cpu', 'gpu']
    test(name + '-' + shape, program, suite: shape, depends: plugin, timeout: 900,
      env: test_env + {'GST_CL_EMULATE': shape})
  endforeach
endforeach
