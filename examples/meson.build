app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('examples'))

foreach name : app_dep.found() ? ['detections', 'own-kernel'] : []
  executable(name, name + '.c', dependencies: [clvision_public_dep, app_dep])
endforeach
