# Link it with gpuplug_dep for the shared library, or with internal_dep to reach inside.
support_dep = declare_dependency(
  link_with: static_library('support', 'assertions.c', 'environment.c', 'fixture.c', 'growth.c',
    'shortcuts.c',
    include_directories: [public_include, private_include], dependencies: [glib, jansson, cmocka]),
  include_directories: [include_directories('.'), private_include],
  dependencies: [glib, jansson, cmocka, libm, threads])

# The CUDA runtime, for the programs that use it as most do. A toolkit may lack it.
cudart = dependency('', required: false)
cudart_library = cc.find_library('cudart_static', dirs: cuda_lib, required: get_option('tests'))
if cudart_library.found() and cc.check_header('cuda_runtime.h', dependencies: cuda_headers,
    required: get_option('tests'))
  cudart = declare_dependency(
    dependencies: [cudart_library, cuda_headers, cc.find_library('rt'), dl, threads, demangler])
endif
