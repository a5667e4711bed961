# Each example is a test twice: in the gpu suite it runs, and in the jit suite it runs on the twin
# or, if it needs its kernels, has its device code compiled and linked.
on_gpu = {'suite': ['gpu', 'examples'], 'env': gpu_environment, 'timeout': 120}
on_cpu = {'suite': ['jit', 'examples'], 'env': cpu_environment, 'timeout': 300}
devices = {'gpu': on_gpu, 'cpu': on_cpu}

subdir('demo')
subdir('errors')
subdir('neurons')
subdir('mpi')

# The rest need their kernels. Some need the CUDA runtime or nvcc, which a toolkit may lack.
kernel_examples = []
if nvcc.found()
  subdir('nvcc_object')
endif

# These give their kernels to the library as source.
needs = {'inlined_slot': [], 'kernel_plugins': []} + (cudart.found() ? {'task_queue': cudart} : {})
foreach name, dependencies : needs
  kernel_examples += [{
    'name': name,
    'program': executable(name, name / 'main.cpp', dependencies: [gpuplug_dep, dependencies]),
    'directory': meson.current_source_dir() / name,
    'check': 'plugins.yaml',
  }]
endforeach

# These are ordinary CUDA programs, each with the path of its plugins.
programs = {
  'algorithms': 'plugins.yaml',
  'callback_struct': 'plugins.yaml',
  'growing_list': 'operations',
  'host_and_device': 'response.cu',
  'particles': 'plugins.yaml',
  'ray_tracer': 'materials',
  'template_kernel': 'callbacks.cu',
}
foreach name, plugins : build_programs ? programs : {}
  # Only the link is made again when the library changes.
  object = custom_target(input: name / 'main.cu', output: name + '.o', depfile: name + '.d',
    command: [nvcc_compile, '-MD', '-MF', '@DEPFILE@', '-c', '-o', '@OUTPUT@', '@INPUT@'])
  program = custom_target(input: object, output: 'example-' + name, build_by_default: true,
    depends: nvcc_link_needs, command: [nvcc_compile, '-o', '@OUTPUT@', '@INPUT@', nvcc_link])
  kernel_examples += [{
    'name': name,
    'program': program.full_path(),
    'directory': meson.current_source_dir() / name,
    'depends': program,
    'check': [program.full_path(), plugins],
    'env': name == 'callback_struct' ? {'GPUPLUG_WATCH': plugins} : {},
  }]
endforeach

foreach example : kernel_examples
  where = {'workdir': example['directory'], 'depends': [helper_programs, example.get('depends', [])]}
  test('example-' + example['name'] + '-gpu', with_device, args: example['program'],
    kwargs: on_gpu + where + {'env': gpu_environment + example.get('env', {})})
  test('example-' + example['name'] + '-check', gpuplug_cli, args: ['check', example['check']],
    kwargs: on_cpu + where)
endforeach
