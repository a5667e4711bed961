source_cases = static_library('source_cases', 'cases.c', dependencies: [support_dep, gpuplug_dep])

source_programs = {}
foreach name : ['cases', 'files', 'inlined', 'messages', 'rewritten']
  source_programs += {name: executable('test_' + name, 'test_' + name + '.c',
    link_with: source_cases, dependencies: [support_dep, gpuplug_dep])}
endforeach

foreach name : ['cases', 'files', 'inlined', 'messages']
  test('source-' + name, source_programs[name], suite: 'jit', env: cpu_environment,
    depends: helper_programs, timeout: 600)
endforeach
foreach name : ['cases', 'files', 'messages', 'rewritten']
  test('source-' + name, source_programs[name], suite: 'gpu', env: gpu_environment,
    depends: helper_programs, timeout: 600, priority: 1)
endforeach

# On a GPU every file is inlined in turn, so several processes share them.
inlined_shares = 8
foreach share : range(inlined_shares)
  test('source-inlined-@0@'.format(share), source_programs['inlined'],
    args: [share.to_string(), inlined_shares.to_string()], suite: 'gpu', env: gpu_environment,
    depends: helper_programs, timeout: 600, priority: 1)
endforeach
