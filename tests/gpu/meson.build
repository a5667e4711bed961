# Tests that need a device. With GPUPLUG_TEST_SANITIZER set they shrink to suit compute-sanitizer,
# under which the suite faulting, whose errors are on purpose, is to be left out.
if not cudart.found()
  subdir_done()
endif

gpu_test_dep = declare_dependency(
  link_with: static_library('gpu-helpers', 'gpu.c', 'server.c',
    dependencies: [api_test_dep, cudart]),
  dependencies: [api_test_dep, cudart])

gpu_programs = {}
foreach topic : ['contexts', 'fault', 'features', 'graphs', 'huge_counts', 'inlining',
                 'kernel_slots', 'launching', 'loops', 'ordering', 'persistent', 'soak',
                 'device_code', 'jump_table']
  gpu_programs += {topic: executable('gpu-' + topic, topic + '.c', dependencies: gpu_test_dep)}
endforeach

foreach topic, program : gpu_programs
  needs = [helper_programs, topic == 'inlining' ? nvcc_inputs : []]
  if topic in ['device_code', 'inlining']
    test('twin-' + topic, program, suite: 'jit', env: cpu_environment, depends: needs, timeout: 300)
  endif
  if topic == 'soak'
    # It measures the whole device's memory, and ends itself if a generation stalls.
    test('gpu-soak', program, suite: ['gpu', 'soak'], env: gpu_environment, depends: needs,
      is_parallel: false, timeout: 300)
  elif topic != 'device_code'
    test('gpu-' + topic, program, suite: topic == 'fault' ? ['gpu', 'faulting'] : ['gpu'],
      env: gpu_environment, depends: needs, timeout: 60)
  endif
endforeach

# A call that waits costs its test the kernel's time-out, and the others should still report.
test('gpu-beside_persistent',
  executable('gpu-beside_persistent', 'beside_persistent.c',
    dependencies: [gpu_test_dep, socket_dep]),
  suite: 'gpu', env: gpu_environment, depends: helper_programs, timeout: 180)
test('gpu-reset', executable('gpu-reset', 'reset.c', dependencies: gpu_test_dep),
  suite: ['gpu', 'faulting'], env: gpu_environment, depends: helper_programs, timeout: 120)

# What stays put across commits.
stable_topics = {'bad_pointers': [], 'function_pointers': [], 'held_pointers': [], 'homes': [],
                 'no_new_code': []}
if nvcc.found()
  objects = []
  foreach output, flags : {
    'with_ptx.o': ['-arch=sm_90', '-dc'],
    'without_ptx.o': ['-gencode=arch=compute_90,code=sm_90', '-dc'],
    'without_ptx.cubin': ['-arch=sm_90', '-rdc=true', '-cubin'],
  }
    objects += custom_target(output,
      input: 'inputs/foreign/object_kernels.cu',
      output: output,
      depfile: output + '.d',
      build_by_default: true,
      command: [nvcc, '-std=c++17', flags, '-I', meson.project_source_root() / 'include',
                '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
  stable_topics += {'nvcc_objects': objects}
endif
foreach topic, inputs : stable_topics
  test('gpu-' + topic, executable('gpu-' + topic, topic + '.c', dependencies: gpu_test_dep),
    suite: 'gpu', env: gpu_environment, depends: [helper_programs, inputs], timeout: 120,
    priority: 1)
endforeach
test('gpu-arrays',
  executable('gpu-arrays', 'arrays.c', dependencies: [gpu_test_dep, array_test_dep]),
  suite: 'gpu', env: gpu_environment, depends: helper_programs, timeout: 120)
test('gpu-cpp_layer', executable('gpu-cpp_layer', 'cpp_layer.cpp', dependencies: gpu_test_dep),
  suite: 'gpu', env: gpu_environment, depends: helper_programs, timeout: 60)
