# The stock people models are exported from the installed OpenCV and embedded in the plugin.
model_resources = []
wanted = get_option('people-models')
exported = get_option('people-models-from')

if not wanted.disabled() and exported != ''
  model_resources = gnome.compile_resources('gstclmodels', 'models.gresource.xml',
    c_name: 'gst_cl_models', source_dir: exported)
elif not wanted.disabled() and add_languages('cpp', native: false, required: wanted)
  exporter_deps = [opencv_dep]
  if not opencv_dep.found()
    # Debian's libopencv-objdetect-dev has no pkg-config file, and is a tenth of libopencv-dev.
    cpp = meson.get_compiler('cpp')
    exporter_deps = [
      cpp.find_library('opencv_objdetect', required: wanted),
      cpp.find_library('opencv_core', required: wanted),
      declare_dependency(compile_args: '-isystem/usr/include/opencv4'),
    ]
  endif

  if exporter_deps[0].found()
    models = custom_target('people-models', output: ['people.yml', 'people-daimler.yml'],
      command: [executable('export', 'export.cpp', dependencies: exporter_deps), '@OUTPUT@'])
    model_resources = gnome.compile_resources('gstclmodels', 'models.gresource.xml',
      c_name: 'gst_cl_models', dependencies: models)
  endif
endif

summary('people models', model_resources.length() > 0, bool_yn: true)
