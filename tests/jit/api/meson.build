# Black-box tests of the public API. Each runs on the twin (suite jit) and on a device (suite gpu).
api_test_dep = declare_dependency(
  link_with: static_library('api-inputs', 'inputs.c', dependencies: [support_dep, gpuplug_dep]),
  include_directories: include_directories('.'),
  dependencies: [support_dep, gpuplug_dep])

# Topics, with the further suites that they belong to on the twin and on a device.
api_topics = {
  'bad_input': {}, 'bad_slots': {}, 'binding': {}, 'diagnostics': {},
  'guest': {}, 'host_calls': {}, 'interfaces': {},
  'isolation': {}, 'known_limits': {}, 'layouts': {},
  'loading': {}, 'model': {}, 'operations': {}, 'option_structs': {},
  'parameters': {}, 'rollback': {}, 'state': {}, 'trials': {}, 'values': {}, 'variable_names': {},
  'threads': {'cpu': ['threads']},
  'transactions': {'cpu': ['threads']},
  'races': {'cpu': ['threads']},
  'trial_integers': {},
  'trial_faults': {'gpu': ['faulting']},
}

nvcc_inputs = []
if nvcc.found()
  api_topics += {'nvcc_dispatcher': {}}
  foreach output, flags : {
    'framework.o': ['-arch=sm_90', '-dc'],
    'framework_lto.o': ['-gencode=arch=compute_90,code=lto_90', '-dc'],
    'framework_both.o': ['-gencode=arch=compute_90,code=[sm_90,lto_90]', '-dc'],
    'framework.fatbin': ['-arch=sm_90', '-rdc=true', '-fatbin'],
    'framework.cubin': ['-arch=sm_90', '-rdc=true', '-cubin'],
    'framework.ptx': ['-arch=sm_90', '-rdc=true', '-ptx'],
    'framework.ltoir': ['-arch=sm_90', '-dlto', '-rdc=true', '-ltoir'],
    'standalone.o': ['-arch=sm_90', '-c'],
    'standalone.fatbin': ['-arch=sm_90', '-fatbin'],
    'standalone.cubin': ['-arch=sm_90', '-cubin'],
    'variables.o': ['-arch=sm_90', '-dc'],
    'variables.ptx': ['-arch=sm_90', '-rdc=true', '-ptx'],
  }
    nvcc_inputs += custom_target(output,
      input: 'inputs' / output.split('.')[0].split('_')[0] + '.cu',
      output: output,
      depfile: output + '.d',
      build_by_default: true,
      command: [nvcc, '-std=c++17', flags, '-I', meson.project_source_root() / 'include',
                '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
  test('api-records', executable('api-records', 'records.c', dependencies: api_test_dep),
    suite: 'jit', env: cpu_environment, depends: [helper_programs, nvcc_inputs], timeout: 300)
endif

foreach topic, suites : api_topics
  program = executable('api-' + topic, topic + '.c', dependencies: api_test_dep)
  needs = [helper_programs, topic == 'nvcc_dispatcher' ? nvcc_inputs : []]
  test('api-' + topic, program, suite: ['jit'] + suites.get('cpu', []),
    env: cpu_environment, depends: needs, timeout: 300)
  test('api-' + topic + '-gpu', program, suite: ['gpu'] + suites.get('gpu', []),
    env: gpu_environment, depends: needs, timeout: 60)
endforeach
