family_sources = files(
  'gstcloutbox.c',
  'gstclpublisher.c',
  'gstclpump.c',
  'gstclsnapshot.c',
  'gstcltransport.c',
  'gstclurl.c',
)
family_include = include_directories('.')

mosquitto_dep = dependency('libmosquitto', version: '>= 2.0', required: get_option('mqtt'))
soup_dep = dependency('libsoup-3.0', version: '>= 3.2', include_type: 'system',
  required: get_option('http'))
family_deps += [gio_dep, dependency('gmodule-no-export-2.0'), cc.find_library('dl', required: false)]
if mosquitto_dep.found()
  family_sources += files('gstclmqtt.c')
  family_deps += declare_dependency(dependencies: mosquitto_dep, compile_args: '-DHAVE_MQTT')
endif
summary({'MQTT': mosquitto_dep.found(), 'webhooks and web pages': soup_dep.found()}, bool_yn: true)
