# Link it with gpuplug_dep for the shared library, or with internal_dep to reach inside.
support_dep = declare_dependency(
  link_with: static_library('support', 'assertions.c', 'environment.c', 'fixture.c', 'growth.c',
    'shortcuts.c',
    include_directories: [public_include, private_include], dependencies: [glib, jansson, cmocka]),
  include_directories: [include_directories('.'), private_include],
  dependencies: [glib, jansson, cmocka, libm, threads])

with_device = executable('with_device', 'with_device.c', dependencies: [gpuplug_dep, support_dep])

# The CUDA runtime, for the programs that use it as most do. A toolkit may lack it.
cudart = dependency('', required: false)
cudart_library = cc.find_library('cudart_static', dirs: cuda_lib, required: get_option('tests'))
if cudart_library.found() and cc.check_header('cuda_runtime.h', dependencies: cuda_headers,
    required: get_option('tests'))
  cudart = declare_dependency(
    dependencies: [cudart_library, cuda_headers, cc.find_library('rt'), dl, threads, demangler])
endif

# For a custom_target that builds a program with gpuplug-cudart, as a user's one nvcc command does:
# [nvcc_compile, its own flags and files, nvcc_link], with `depends: nvcc_link_needs`.
build_programs = nvcc.found() and cudart.found()
if build_programs
  built_libraries = meson.project_build_root() / 'src'
  nvcc_compile = [nvcc, '-std=c++17', '-O2', '-arch=sm_90', '-rdc=true',
                  '-I', meson.project_source_root() / 'include']
  nvcc_link = ['-L', built_libraries, '-L', built_libraries / 'cudart', cudart_link_args,
               '-lgpuplug-cudart', '-lgpuplug', '-Xlinker', '-rpath=' + built_libraries]
  foreach sanitizer : get_option('b_sanitize') == 'none' ? [] : get_option('b_sanitize').split(',')
    nvcc_link += ['-Xcompiler', '-fsanitize=' + sanitizer]
  endforeach
  nvcc_link_needs = [libgpuplug, libgpuplug_cudart, helper_programs]
endif
