test('state-journal',
  executable('state-journal', 'journal.c', dependencies: [internal_dep, support_dep],
    link_args: ['-Wl,--wrap=pwrite64,--wrap=fdatasync,--wrap=fsync,--wrap=renameat']),
  suite: 'unit', env: cpu_environment, timeout: 300)

foreach name : ['history', 'restarts']
  test('state-' + name, executable('state-' + name, name + '.c', dependencies: [gpuplug_dep, support_dep]),
    suite: 'jit', env: cpu_environment, depends: helper_programs, timeout: 300)
endforeach
test('state-driver',
  executable('state-driver', 'driver.c', include_directories: include_directories('../faults'),
    link_with: fake_driver, dependencies: [gpuplug_dep, support_dep, cuda_headers]),
  suite: 'jit', env: cpu_environment, depends: helper_programs, timeout: 300)

foreach name : ['fault', 'serving', 'operating']
  test('state-' + name, python, args: ['-B', files('test_' + name + '.py')], suite: 'jit',
    env: cpu_environment, depends: cli_programs, timeout: 300)
endforeach
test('state-fault-gpu', with_device, args: [python.full_path(), '-B', files('test_fault.py')],
  suite: ['gpu', 'faulting'], env: gpu_environment, depends: cli_programs, timeout: 120)
