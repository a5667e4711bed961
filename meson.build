project('gpuplug', 'c',
  version: '1.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')
python = find_program('python3')

add_project_arguments('-D_GNU_SOURCE', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wshadow',
  '-Wwrite-strings', '-Wformat=2', '-Wvla', language: 'c')

# The check of the locks' order aborts, so a build that is only for installing has none.
if get_option('debug') and get_option('tests').allowed() and not meson.is_subproject()
  add_project_arguments('-DGP_CHECK_LOCK_ORDER', language: 'c')
endif

# clang takes a lock that is only held by its scope for an unused variable.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

# It keeps the program's descriptors from the helpers, with no fork() of a large process.
if not cc.has_function('posix_spawn_file_actions_addclosefrom_np',
    prefix: '#include <spawn.h>', args: '-D_GNU_SOURCE')
  error('gpuplug needs glibc 2.34 or later (Ubuntu 22.04, Debian 12, RHEL 9): this C library ' +
        'has no posix_spawn_file_actions_addclosefrom_np().')
endif

glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
yaml = dependency('yaml-0.1')
elf = [dependency('libelf'), dependency('libdw')]
zstd = dependency('libzstd')
lz4 = dependency('liblz4')
jansson = dependency('jansson')
threads = dependency('threads')
dl = cc.find_library('dl')
libm = cc.find_library('m')
demangler = cc.find_library('stdc++')

subdir('src' / 'toolkit')
subdir('runtime_kernels')
subdir('include')
subdir('src')
if get_option('tests').allowed() and not (meson.is_subproject() and get_option('tests').auto())
  subdir('tests')
  if cmocka.found()
    subdir('docs' / 'examples')
  endif
endif
