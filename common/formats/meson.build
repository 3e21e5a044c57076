formats_sources = files(
  'calibration/gstclcalibration.c',
  'calibration/gstclcamerafields.c',
  'calibration/gstclcameralens.c',
  'calibration/gstclcamerasize.c',
  'calibration/gstclcameravalues.c',
  'calibration/gstclforeign.c',
  'calibration/gstclunreadkeys.c',
  'calibration/gstclvocabulary.c',
  'map/gstclmapfile.c',
  'map/gstclmapplane.c',
  'model/gstclalphabet.c',
  'model/gstclcascademodel.c',
  'model/gstclclassnames.c',
  'model/gstclhogmodel.c',
  'model/gstclstockcascades.c',
  'tree/gstclinput.c',
  'tree/gstclnode.c',
  'tree/gstclnumbers.c',
  'tree/gstclnumpy.c',
  'tree/gstcltree.c',
  'tree/gstcltreebuilder.c',
  'tree/gstcltreecolmap.c',
  'tree/gstcltreexml.c',
  'tree/gstcltreeyaml.c',
)
formats_inc = include_directories('calibration', 'map', 'model', 'tree')
formats_libraries = [
  gst_dep,
  gio_dep,
  math_dep,
  dependency('libxml-2.0', include_type: 'system'),
  dependency('yaml-0.1'),
  dependency('libzip'),
]

networks = get_option('networks').require(import('fs').is_file(get_option('onnx-schema')),
  error_message: 'onnx.proto is missing: install libonnx-dev, or set onnx-schema')
protobuf_dep = dependency('libprotobuf-c', required: networks)
protoc = find_program('protoc-c', 'protoc', required: networks)
has_networks = protobuf_dep.found() and protoc.found()
summary({'cldetect': has_networks}, bool_yn: true)
if has_networks
  onnx_schema = custom_target(input: get_option('onnx-schema'),
    output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
    command: [protoc, '--c_out=@OUTDIR@',
      '--proto_path=' + import('fs').parent(get_option('onnx-schema')), '@PLAINNAME@'])
  formats_sources += [files('model/gstclonnx.c'), onnx_schema]
  formats_libraries += protobuf_dep
endif

formats_dep = declare_dependency(
  link_with: static_library('gstclformats', formats_sources,
    include_directories: formats_inc,
    dependencies: formats_libraries,
    gnu_symbol_visibility: 'hidden',
    pic: true),
  include_directories: formats_inc,
  dependencies: gst_dep)
