errors = executable('errors', 'main.cpp', dependencies: gpuplug_dep)
foreach device, how : devices
  test('example-errors-' + device, with_device, args: [errors, device],
    depends: helper_programs, kwargs: how)
endforeach

# The C++ layer serves .cu files too.
if nvcc.found()
  test('example-errors-nvcc', nvcc,
    args: ['-x', 'cu', '-std=c++17', '-Werror=all-warnings',
      '-I', meson.project_source_root() / 'include', '-c', files('main.cpp'),
      '-o', meson.current_build_dir() / 'by-nvcc.o'],
    kwargs: on_cpu)
endif
