# tests/bench/run builds and runs these.
if not opencv_dep.found() or not add_languages('cpp', native: false, required: false)
  subdir_done()
endif

opencv_jobs = static_library('bench-opencv-jobs', 'opencv.cpp', 'workloads.cpp',
  dependencies: opencv_dep, build_by_default: false)
bench_deps = [opencv_dep, vision_dep, gst_check_dep, dependency('threads')]
streams = static_library('bench-streams', 'stream.cpp', dependencies: bench_deps,
  build_by_default: false)

alias_target('bench', plugin,
  executable('bench-opencv', 'peer.cpp', link_with: opencv_jobs, dependencies: opencv_dep,
    build_by_default: false),
  executable('bench-workloads', 'backtoback.c', 'bench.cpp', 'checks.cpp', 'peaks.cpp',
    'plot.cpp', link_with: [streams, opencv_jobs], dependencies: bench_deps, build_by_default: false),
  executable('bench-scaling', 'scaling.cpp',
    link_with: [streams, opencv_jobs], dependencies: bench_deps, build_by_default: false))
