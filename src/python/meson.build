# The Python package. pyproject.toml builds its alias, and installs what has its tag.
interpreter = import('python').find_installation(pure: false)
package_directory = interpreter.get_install_dir() / 'gpuplug'

# It holds its own copy of the library, since a wheel cannot have the links that a versioned one
# needs. That copy is never unloaded either, and finds its helpers beside itself.
python_extension = interpreter.extension_module('_native',
  'bridge.c', 'device.c', 'function.c', 'module.c', 'operands.c', 'options.c', 'target.c',
  dependencies: [internal_dep, interpreter.dependency().as_system()],
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  subdir: 'gpuplug',
  install: true,
  install_tag: 'python-runtime')

python_helpers = []
foreach program : helper_programs
  python_helpers += custom_target('python-' + program.name(), input: program, output: program.name(),
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: package_directory,
    install_tag: 'python-runtime')
endforeach

foreach name : ['__init__.py', '_devices.py', '_elements.py', '_errors.py', '_libraries.py',
                '_native.pyi', '_options.py', '_runtime.py', 'py.typed']
  interpreter.install_sources('gpuplug' / name, subdir: 'gpuplug', install_tag: 'python-runtime')
endforeach

alias_target('python-package', python_extension, python_helpers)
