# Each program runs on the twin (suite jit) and on a device (suite gpu). Their tables of layouts
# leave out what is zero.
array_test_dep = declare_dependency(
  link_with: static_library('array-views', 'views.c', dependencies: [support_dep, gpuplug_dep]),
  compile_args: '-Wno-missing-field-initializers',
  dependencies: support_dep)

foreach topic : ['maps', 'reductions', 'types']
  program = executable('arrays-' + topic, topic + '.c', dependencies: [array_test_dep, gpuplug_dep])
  test('arrays-' + topic, program, suite: 'jit', env: cpu_environment, depends: helper_programs,
    timeout: 300)
  test('arrays-' + topic + '-gpu', program, suite: 'gpu', env: gpu_environment,
    depends: helper_programs, timeout: 120)
endforeach
