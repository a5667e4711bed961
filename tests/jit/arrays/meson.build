# The tables of layouts leave out what is zero.
array_test_dep = declare_dependency(
  link_with: static_library('array-views', 'views.c', dependencies: support_dep,
    include_directories: public_include),
  include_directories: include_directories('.'),
  compile_args: '-Wno-missing-field-initializers',
  dependencies: support_dep)

# Each program runs on the twin (suite jit) and on a device (suite gpu).
computing_topics = ['far_apart', 'maps', 'reductions', 'types']
foreach topic : computing_topics + ['changes', 'halves', 'refusals']
  program = executable('arrays-' + topic, topic + '.c', dependencies: [array_test_dep, gpuplug_dep])
  test('arrays-' + topic, program, suite: topic == 'changes' ? ['jit', 'threads'] : 'jit',
    env: cpu_environment, depends: helper_programs, timeout: 300)
  test('arrays-' + topic + '-gpu', program, suite: 'gpu', env: gpu_environment,
    depends: helper_programs, timeout: 120)
endforeach

# Again with the GPU's kernels, built for the host. The sanitizers cannot follow its coroutines.
emulator = static_library('array-emulator', 'emulator/launches.c', 'emulator/threads.c',
  c_args: '-DCUDA_INCLUDE="@0@"'.format(cuda_include), dependencies: [support_dep, internal_dep])
if get_option('b_sanitize') == 'none'
  foreach topic : computing_topics
    test('arrays-' + topic + '-emulated',
      executable('arrays-' + topic + '-emulated', topic + '.c', link_whole: emulator,
        link_args: '-Wl,--wrap=gp_array_run_on_twin', dependencies: [array_test_dep, internal_dep]),
      env: cpu_environment + {'GPUPLUG_PROGRAM_DIR': meson.project_build_root() / 'src'},
      suite: 'jit', depends: helper_programs, timeout: 300)
  endforeach
endif

test('arrays-generation',
  executable('arrays-generation', 'generation.c', '../faults/scene.c',
    dependencies: [array_test_dep, each_gpu_dep], build_rpath: cuda_lib),
  suite: ['jit', 'threads'], env: cpu_environment, depends: helper_programs, timeout: 600)
