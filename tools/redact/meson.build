wanted = get_option('redact-command').require(
  has_networks and has_libav and not get_option('tools').disabled(),
  error_message: 'gst-clvision-redact needs the options networks and tools')
vips_dep = dependency('vips', version: '>= 8.14', include_type: 'system', required: wanted)
lcms_dep = dependency('lcms2', required: wanted)
has_redact_command = vips_dep.found() and lcms_dep.found()
summary({'gst-clvision-redact': has_redact_command}, bool_yn: true)

if has_redact_command
  executable('gst-clvision-redact', 'aac.c', 'batch.c', 'job.c', 'main.c',
    'photo.c', 'profile.c', 'review.c', 'sound.c', 'still.c', 'video.c', 'vision.c',
    c_args: '-DVERSION="@0@"'.format(meson.project_version()),
    dependencies: [footage_dep, gst_base_dep, lcms_dep, math_dep, vips_dep], link_with: support,
    install_rpath: '$ORIGIN/..' / get_option('libdir'), install: true)
  install_man('gst-clvision-redact.1')
endif
