# The baselines need nvcc and the CUDA runtime.
if not nvcc.found() or not cudart.found()
  subdir_done()
endif

bench_neurons = meson.project_source_root() / 'docs' / 'examples' / 'neurons'
bench_paths = configuration_data()
bench_paths.set_quoted('BENCH_SOURCE', meson.current_source_dir())
bench_paths.set_quoted('BENCH_NEURONS', bench_neurons)
bench_paths.set_quoted('BENCH_CUDA_INCLUDE', cuda_include)
configure_file(output: 'paths.h', configuration: bench_paths)

# A fair baseline is compiled for the card that runs it.
bench_architecture = 'sm_90'
nvidia_smi = find_program('nvidia-smi', required: false)
if nvidia_smi.found()
  capability = run_command(nvidia_smi, '--id=0', '--query-gpu=compute_cap', '--format=csv,noheader',
    check: false)
  if capability.returncode() == 0
    bench_architecture = 'sm_' + capability.stdout().strip().replace('.', '')
  endif
endif

bench_baselines = []
foreach name : ['data', 'inlined', 'reduce', 'arrays']
  bench_baselines += custom_target('bench-' + name,
    input: 'baselines' / name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, '-O3', '-std=c++17', '-arch=' + bench_architecture, '-Xcompiler=-fPIC',
              '-I', meson.current_source_dir(), '-I', bench_neurons,
              '-I', meson.project_source_root() / 'include',
              '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach

bench_relocatable = custom_target('bench-relocatable',
  input: 'baselines/relocatable.cu',
  output: 'relocatable.o',
  depfile: 'relocatable.d',
  command: [nvcc, '-O3', '-std=c++17', '-arch=' + bench_architecture, '-Xcompiler=-fPIC',
            '-I', meson.current_source_dir(),
            '-MD', '-MF', '@DEPFILE@', '-dc', '@INPUT@', '-o', '@OUTPUT@'])
bench_baselines += [bench_relocatable, custom_target('bench-device-link',
  input: bench_relocatable,
  output: 'device_link.o',
  command: [nvcc, '-arch=' + bench_architecture, '-Xcompiler=-fPIC', '-cudadevrt=none', '-dlink',
            '@INPUT@', '-o', '@OUTPUT@'])]

bench_dependencies = [gpuplug_dep, glib, jansson, cudart, nvrtc]
bench_harness = static_library('harness', 'baselines/nvrtc.cpp',
  'harness/child.cpp', 'harness/gpu.cpp', 'harness/measure.cpp', 'harness/results.cpp',
  'harness/rig.cpp',
  dependencies: bench_dependencies)

bench = executable('bench', 'main.cpp', bench_baselines,
  'groups/addresses.cpp', 'groups/arrays.cpp', 'groups/durable.cpp', 'groups/existing.cpp',
  'groups/state.cpp',
  'groups/headers.cpp', 'groups/launch.cpp', 'groups/load.cpp', 'groups/loops.cpp',
  'groups/operations.cpp', 'groups/persistent.cpp', 'groups/scale.cpp', 'groups/watch.cpp',
  link_with: bench_harness,
  dependencies: bench_dependencies)

# The programs of the group "existing" share their device code. Only `./run bench` builds them.
existing_object = custom_target('bench-existing',
  input: 'existing/kernels.cu',
  output: 'existing.o',
  depend_files: 'existing/kernels.hpp',
  command: [nvcc, '-O1', '-std=c++17', '-arch=' + bench_architecture, '-Xcompiler=-fPIC',
            '-dc', '@INPUT@', '-o', '@OUTPUT@'])
existing_code = [existing_object, custom_target('bench-existing-link',
  input: existing_object,
  output: 'existing_link.o',
  command: [nvcc, '-arch=' + bench_architecture, '-Xcompiler=-fPIC', '-dlink', '@INPUT@',
            '-o', '@OUTPUT@'])]

automatic_code = []
bench_number = bench_architecture.substring(3)
foreach name, flags : {
  'kernels': ['-dc', inlining_flag.format(bench_number)],
  'compiled_in': ['-c'],
}
  automatic_code += custom_target('bench-automatic-' + name,
    input: 'automatic' / name + '.cu',
    output: 'automatic_' + name + '.o',
    depfile: 'automatic_' + name + '.d',
    command: [nvcc, '-O1', '-std=c++17', '-arch=' + bench_architecture, '-Xcompiler=-fPIC', flags,
              '-I', meson.current_source_dir(), '-I', bench_neurons,
              '-I', meson.project_source_root() / 'include',
              '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
automatic_code += custom_target('bench-automatic-link',
  input: automatic_code[0],
  output: 'automatic_link.o',
  command: [nvcc, '-arch=' + bench_architecture, '-Xcompiler=-fPIC', '-dlink', '@INPUT@',
            '-o', '@OUTPUT@'])

alias_target('bench-programs', helper_programs,
  executable('automatic-running', 'automatic/running.cpp', automatic_code, bench_baselines[0],
    bench_baselines[1], link_with: bench_harness,
    dependencies: [gpuplug_cudart_dep, bench_dependencies], build_by_default: false),
  executable('existing-running', 'existing/running.cpp', existing_code, link_with: bench_harness,
    dependencies: [gpuplug_cudart_dep, bench_dependencies], build_by_default: false),
  executable('existing-start', 'existing/start.cpp', existing_code, cpp_args: '-DWITH_PLUGINS',
    dependencies: [gpuplug_cudart_dep, cudart], build_by_default: false),
  executable('existing-start-plain', 'existing/start.cpp', existing_code, dependencies: cudart,
    build_by_default: false))

# With no GPU in sight, these groups compile and link their device code, and time nothing.
test('bench-device-code', bench,
  args: ['--only', 'operations,arrays,loops,addresses,launch,state,persistent'],
  env: {'CUDA_VISIBLE_DEVICES': ''},
  depends: helper_programs,
  suite: 'jit',
  timeout: 300)
