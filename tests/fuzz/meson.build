# The targets are compiled and checked here. tests/fuzz/run links them with libFuzzer.
foreach name : ['calibration', 'cascade', 'hog', 'map']
  static_library('fuzz-' + name, name + '.c', dependencies: [formats_dep, math_dep])
endforeach
