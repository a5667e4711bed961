source_cases = static_library('source_cases', 'cases.c', dependencies: [support_dep, gpuplug_dep])

foreach name : ['cases', 'files', 'inlined', 'messages']
  program = executable('test_' + name, 'test_' + name + '.c',
    link_with: source_cases, dependencies: [support_dep, gpuplug_dep])
  foreach suite, environment : {'jit': cpu_environment, 'gpu': gpu_environment}
    test('source-' + name, program, suite: suite, env: environment, depends: helper_programs,
      timeout: 600)
  endforeach
endforeach
