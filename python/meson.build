# PyGObject usually belongs to the system's Python, which need not be the first on the PATH.
system_python = import('fs').exists('/usr/bin/python3') ? '/usr/bin/python3' : 'python3'
python_installation = import('python').find_installation(system_python, required: false)
has_python_module = has_typelib and python_installation.found()
summary({'Python module': has_python_module}, bool_yn: true)

if has_python_module
  install_data('clvision/__init__.py', 'clvision/_container.py', 'clvision/_frame.py',
    'clvision/_gst.py', 'clvision/_stream.py', 'clvision/py.typed',
    install_dir: python_installation.get_install_dir(pure: true) / 'clvision')
  meson.add_devenv({'PYTHONPATH': meson.current_source_dir()}, method: 'prepend')
endif
