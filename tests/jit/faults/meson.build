# A program that links the fake has a libcuda.so.1 already, so the library's dlopen() finds that one,
# on a machine with a real driver too. Nothing else is given its directory.
fake_driver = shared_library('cuda', 'fake_driver.c', 'fake_functions.c', 'fake_kernels.c',
  soversion: '1', include_directories: [public_include, private_include],
  dependencies: [glib, elf, cuda_headers])

foreach name, suites : {'callbacks': 'jit', 'dispatcher_state': 'jit', 'edited_kernels': 'jit',
                        'failures': 'jit', 'manners': 'jit', 'parking': 'jit', 'reset': 'jit',
                        'stable_addresses': 'jit', 'starved': 'jit', 'threads': ['jit', 'threads']}
  test('driver-' + name,
    executable('driver-' + name, name + '.c', 'scene.c',
      c_args: '-DCUDA_HEADER="@0@"'.format(cuda_include / 'cuda.h'),
      link_with: fake_driver, dependencies: [gpuplug_dep, support_dep, cuda_headers]),
    env: cpu_environment, depends: helper_programs, suite: suites, timeout: 600)
endforeach

test('driver-absent', executable('driver-absent', 'absent.c', dependencies: [gpuplug_dep, support_dep]),
  env: cpu_environment + {'LD_LIBRARY_PATH': meson.current_source_dir() / 'inputs'},
  depends: helper_programs, suite: 'jit', timeout: 120)

test('driver-stub', executable('driver-stub', 'stub.c', dependencies: [gpuplug_dep, support_dep, dl]),
  args: cuda_lib / 'stubs' / 'libcuda.so', env: cpu_environment, depends: helper_programs,
  suite: 'jit', timeout: 120)
test('driver-second-process',
  executable('driver-second-process', 'second_process.c',
    link_with: fake_driver, dependencies: [gpuplug_dep, support_dep, cuda_headers]),
  env: cpu_environment, depends: helper_programs, suite: 'jit', timeout: 120)

if nvcc.found()
  without_ptx = custom_target('dynamic_shared.o',
    input: 'inputs' / 'dynamic_shared.cu', output: 'dynamic_shared.o', build_by_default: true,
    command: [nvcc, '-dc', '-gencode=arch=compute_90,code=[sm_90,lto_90]', '-o', '@OUTPUT@', '@INPUT@'])
  test('driver-lto-object',
    executable('driver-lto-object', 'lto_object.c',
      link_with: fake_driver, dependencies: [gpuplug_dep, support_dep, cuda_headers]),
    env: cpu_environment, depends: [helper_programs, without_ptx], suite: 'jit', timeout: 120)
endif
