source_cases = static_library('source_cases', 'cases.c', dependencies: [support_dep, gpuplug_dep])

source_programs = {}
foreach name : ['cases', 'choice', 'differential', 'files', 'flags', 'inlined', 'messages',
                'parts', 'rewritten']
  source_programs += {name: executable('test_' + name, 'test_' + name + '.c',
    link_with: source_cases, dependencies: [support_dep, gpuplug_dep, dl])}
endforeach

foreach name : ['compilers', 'debug', 'overhead']
  source_programs += {name: executable('test_' + name, 'test_' + name + '.c',
    dependencies: [support_dep, gpuplug_dep, internal_dep, dl])}
endforeach

foreach name : ['cases', 'choice', 'compilers', 'files', 'flags', 'inlined', 'messages', 'overhead',
                'parts']
  test('source-' + name, source_programs[name], suite: 'jit', env: cpu_environment,
    depends: helper_programs, timeout: 600)
endforeach
foreach name : ['cases', 'choice', 'files', 'messages', 'parts', 'rewritten']
  test('source-' + name, source_programs[name], env: gpu_environment,
    suite: name == 'cases' ? ['gpu', 'faulting'] : ['gpu'], depends: helper_programs, timeout: 600,
    priority: 1)
endforeach

# On a GPU every file is inlined in turn, so several processes share them.
inlined_shares = 8
foreach share : range(inlined_shares)
  test('source-inlined-@0@'.format(share), source_programs['inlined'],
    args: [share.to_string(), inlined_shares.to_string()], suite: 'gpu', env: gpu_environment,
    depends: helper_programs, timeout: 600, priority: 1)
endforeach

# Two compiles of every file take minutes, so without a GPU they are in the suite that CI asks for.
foreach suite, how : {'gpu': [8, gpu_environment], 'matrix': [2, cpu_environment]}
  foreach share : range(how[0])
    test('source-differential-@0@'.format(share), source_programs['differential'],
      args: [share.to_string(), how[0].to_string()], suite: suite, env: how[1],
      depends: helper_programs, timeout: 900, priority: 1)
  endforeach
endforeach

profiler = shared_module('profiler', 'profiler.c', dependencies: cuda_headers)
foreach suite, environment : {'jit': cpu_environment, 'gpu': gpu_environment}
  test('source-debug', source_programs['debug'], suite: suite, depends: [helper_programs, profiler],
    env: environment + {'NVTX_INJECTION64_PATH': profiler.full_path()}, timeout: 300)
endforeach
