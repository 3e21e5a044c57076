kernel_files = [
  'layout.h',
  'prelude.cl',
  'gray.cl',
]

kernel_list = configure_file(input: 'kernels.gresource.xml.in', output: 'kernels.gresource.xml',
  configuration: {'files': '<file>' + '</file><file>'.join(kernel_files) + '</file>'})
kernel_resources = gnome.compile_resources('gstclkernels', kernel_list,
  c_name: 'gst_cl_kernels')
kernels_include = include_directories('.')
