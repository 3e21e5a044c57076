executable('gst-clvision-redact', 'boxes.c', 'decoded.c', 'draft.c', 'main.c', 'pipeline.c',
  'review.c', 'streams.c', 'vision.c', dependencies: [commands_dep, gst_base_dep],
  install_rpath: '$ORIGIN/..' / get_option('libdir'), install: true)
install_man('gst-clvision-redact.1')
