# Suites: unit needs no compiler; jit uses NVRTC, nvJitLink and the CPU twin; gpu needs a device.
# A test that serves both is registered twice, with cpu_environment and with gpu_environment.
cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif
add_languages('cpp', native: false)

common_environment = {
  'GPUPLUG_CACHE_DIR': meson.current_build_dir() / 'cache',
  'GPUPLUG_TEST_SOURCE': meson.project_source_root(),
  'GPUPLUG_TEST_BUILD': meson.project_build_root(),
  'G_SLICE': 'always-malloc',
}
cpu_environment = common_environment + {'GPUPLUG_TEST_DEVICE': 'cpu'}
gpu_environment = common_environment + {'GPUPLUG_TEST_DEVICE': 'gpu'}

subdir('support')
subdir('unit')
subdir('jit')
subdir('gpu')
subdir('cudart')
subdir('program')
subdir('install')
subdir('fuzz')
subdir('bench')
subdir('release')
