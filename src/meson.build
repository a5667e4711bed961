subdir('toolkit')

# Each folder lists its sources. The programs are all built here, beside the library, which is where
# it looks for its helpers in a build tree.
private_include = include_directories('.')
subdir('base')
subdir('catalog')
subdir('control')
subdir('cli')

# All of the library, with its internal symbols, for the worker and the unit tests too.
internal_dependencies = [glib, yaml, elf, jansson, threads, dl, libm, demangler, cuda_headers]
internal = static_library('gpuplug-internal', base_sources, catalog_sources, control_sources,
  include_directories: [public_include, private_include],
  dependencies: internal_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true)
internal_dep = declare_dependency(link_with: internal, dependencies: internal_dependencies,
  include_directories: [public_include, private_include])
