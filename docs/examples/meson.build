# Each example is a test twice: in the gpu suite it runs, and in the jit suite it runs on the twin
# or, if it needs its kernels, has its device code compiled and linked.
on_gpu = {'suite': ['gpu', 'examples'], 'env': gpu_environment, 'timeout': 120}
on_cpu = {'suite': ['jit', 'examples'], 'env': cpu_environment, 'timeout': 300}
devices = {'gpu': on_gpu, 'cpu': on_cpu}

subdir('demo')
subdir('errors')
subdir('neurons')
subdir('mpi')
subdir('python')

# The rest need their kernels. Some need the CUDA runtime or nvcc, which a toolkit may lack.
needs = {'growing_list': [], 'callback_struct': [], 'template_kernel': [], 'kernel_plugins': []}
kernel_examples = []
if cudart.found()
  needs += {'host_and_device': cudart, 'task_queue': cudart}
  if nvcc.found()
    subdir('particles')
  endif
endif
foreach name, dependencies : needs
  kernel_examples += [{
    'name': name,
    'program': executable(name, name / 'main.cpp', dependencies: [gpuplug_dep, dependencies]),
    'directory': meson.current_source_dir() / name,
    'files': [],
  }]
endforeach

foreach example : kernel_examples
  where = {'workdir': example['directory'], 'depends': [helper_programs, example['files']]}
  test('example-' + example['name'] + '-gpu', with_device, args: example['program'],
    kwargs: on_gpu + where)
  test('example-' + example['name'] + '-check', gpuplug_cli, args: ['check', 'plugins.yaml'],
    kwargs: on_cpu + where)
endforeach
