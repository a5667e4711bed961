# Link it with gpuplug_dep for the shared library, or with internal_dep to reach inside.
support_dep = declare_dependency(
  link_with: static_library('support', 'assertions.c', 'environment.c', 'fixture.c', 'shortcuts.c',
    include_directories: [public_include, private_include], dependencies: [glib, jansson, cmocka]),
  include_directories: [include_directories('.'), private_include],
  dependencies: [glib, jansson, cmocka, libm, threads])
