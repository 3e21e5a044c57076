# Each of these runs with the CPU's kernel shapes, and with the GPU's shapes and separate memory.
device_tests = [
  'alarm',
  'antialias',
  'appearance',
  'cascade',
  'chains',
  'context',
  'convert',
  'covers',
  'cuda',
  'detector',
  'faults',
  'flow',
  'follow',
  'frames',
  'gmg',
  'hog',
  'labels',
  'layouts',
  'lktrack',
  'lookahead',
  'memory',
  'meta',
  'motion',
  'overlay',
  'queues',
  'redact',
  'remap',
  'report',
  'resolution',
  'running',
  'scene',
  'sharing',
  'stabilize',
  'upright',
  'warp',
  'warpmeta',
  'watch',
]

if has_networks
  device_tests += ['cameras', 'classify', 'closed', 'detect']
endif

support_dep = declare_dependency(
  link_with: static_library('testsupport', 'support.c',
    dependencies: [clvision_dep, gst_check_dep]),
  dependencies: [vision_dep, gst_check_dep, gst_app_dep, dependency('gstreamer-controller-1.0')])

# These sweeps take long, and are left to tests/run --slow.
slow_tests = ['alarm-gpu', 'antialias-cpu', 'antialias-gpu', 'closed-gpu', 'faults-cpu', 'faults-gpu',
  'follow-gpu', 'frames-cpu', 'frames-gpu', 'lktrack-gpu', 'resolution-gpu', 'running-gpu', 'stabilize-gpu']

# These test what the host does around kernels that other suites check. They need no small device,
# and the sanitizers see all their code in the GPU's shape.
host_tests = ['alarm', 'classify', 'closed', 'cuda', 'detector', 'follow', 'labels', 'lktrack', 'lookahead', 'meta', 'queues',
  'report', 'resolution', 'running', 'sharing', 'stabilize', 'warpmeta', 'watch']

# These take long, and reach little on the host that others do not. So the sanitizers leave them out.
repeats = ['antialias-cpu', 'chains-cpu', 'context-cpu', 'covers-cpu', 'faults-cpu', 'frames-cpu']

# The others but 'chains' and 'faults' run a third time, as on a small GPU that shares the host's
# memory: these always, and the rest under --slow.
small_device = shared_module('smalldevice', 'smalldevice.c', dependencies: clvision_dep)
small_env = {'GST_CL_EMULATE': 'unified', 'LD_PRELOAD': small_device.full_path()}
quick_small_tests = ['context', 'memory']

shared_module('glib-locks', 'glib-locks.c', dependencies: gst_dep, build_by_default: false,
  c_args: '-fno-sanitize=thread')

foreach name, soname : {'fake-cuda': 'libcuda.so.1', 'fake-gstcuda': 'libgstcuda-1.0.so.0'}
  shared_module(name, 'fakecuda.c', dependencies: gst_dep, link_args: '-Wl,-soname,' + soname)
endforeach

# Some suites define OpenCL functions, for the plugin to find first.
foreach name : device_tests
  program = executable('test-' + name, name + '.c', dependencies: support_dep,
    export_dynamic: name in ['cameras', 'cuda', 'running'])
  foreach shape : name in host_tests + ['chains', 'faults'] ? ['cpu', 'gpu'] : ['cpu', 'gpu', 'small']
    full_name = name + '-' + shape
    slow = full_name in slow_tests or (shape == 'small' and name not in quick_small_tests)
    suites = [shape] + (slow ? ['slow'] : [])
    suites += full_name in repeats or (name in host_tests and shape == 'cpu') ? ['repeat'] : []
    test(full_name, program, suite: suites, depends: [plugin, small_device], timeout: 900,
      env: test_env + (shape == 'small' ? small_env : {'GST_CL_EMULATE': shape}))
  endforeach
  if name == 'closed'
    test('closed-long', program, suite: 'slow', depends: plugin, timeout: 900,
      env: test_env + {'CLVISION_SEED': '100', 'CLVISION_CHAINS': '48'})
  endif
endforeach

# Only a GPU with memory of its own joins streams.
if has_networks
  test('joint-gpu', executable('test-joint', 'joint.c', dependencies: support_dep, export_dynamic: true),
    suite: ['gpu', 'slow'], depends: plugin, timeout: 900, env: test_env + {'GST_CL_EMULATE': 'gpu'})
endif

# The variable gives PoCL more workers than a small machine has cores.
if has_networks
  program = executable('test-net', 'net.c', dependencies: support_dep)
  test('net-cpu', program, suite: 'cpu', timeout: 900,
    env: test_env + {'GST_CL_EMULATE': 'cpu', 'POCL_MAX_PTHREAD_COUNT': '6'})
  test('net-gpu', program, suite: ['gpu', 'slow', 'repeat'], timeout: 900,
    env: test_env + {'GST_CL_EMULATE': 'gpu'})
  test('net-small', program, suite: ['small', 'slow'], depends: small_device, timeout: 900,
    env: test_env + small_env)
endif

# These need no device.
foreach name : ['attributes', 'counting', 'replay', 'tracks', 'zones']
  test(name, executable('test-' + name, name + '.c', dependencies: support_dep), suite: 'cpu',
    depends: plugin, timeout: 900, env: test_env)
endforeach

test('site', executable('test-site', 'site.c', dependencies: [support_dep, site_dep]), suite: 'cpu',
  depends: plugin, timeout: 900, env: test_env)
