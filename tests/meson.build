gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version)
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version)

subdir('check')
subdir('check/formats')
subdir('fuzz')
