# tests/bench/run builds and runs these. The linter needs the first one's flags, OpenCV or not.
back_to_back = static_library('bench-backtoback', 'backtoback.c', dependencies: vision_dep,
  build_by_default: false)

executable('bench-networks', 'networks.c', dependencies: [clvision_dep, gst_check_dep],
  build_by_default: false)

if not opencv_dep.found() or not add_languages('cpp', native: false, required: false)
  subdir_done()
endif

quiet_dep = declare_dependency(compile_args: '-Wno-missing-field-initializers')
opencv_jobs = static_library('bench-opencv-jobs', 'opencv.cpp', 'workloads.cpp',
  dependencies: opencv_dep, build_by_default: false)
bench_deps = [opencv_dep, vision_dep, gst_check_dep, dependency('threads'), quiet_dep]
streams = static_library('bench-streams', 'stream.cpp', dependencies: bench_deps,
  build_by_default: false)

alias_target('bench', plugin,
  executable('bench-opencv', 'peer.cpp', link_with: opencv_jobs, dependencies: opencv_dep,
    build_by_default: false),
  executable('bench-workloads', 'bench.cpp', 'checks.cpp', 'peaks.cpp', 'plot.cpp',
    link_with: [back_to_back, streams, opencv_jobs], dependencies: bench_deps,
    build_by_default: false),
  executable('bench-cameras', 'cameras.cpp', 'driver.cpp', export_dynamic: true,
    link_with: [streams, opencv_jobs], dependencies: [bench_deps, gst_app_dep, dependency('dl')],
    build_by_default: false),
  executable('bench-scaling', 'scaling.cpp', 'driver.cpp', export_dynamic: true,
    link_with: [streams, opencv_jobs], dependencies: [bench_deps, dependency('dl')],
    build_by_default: false))
