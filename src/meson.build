private_include = include_directories('.', '../runtime_kernels')

# Each folder lists its sources. The programs are all built here, beside the library, which is where
# it looks for its helpers in a build tree.
foreach folder : ['base', 'process', 'catalog', 'toolchain', 'worker', 'model', 'array', 'device',
                  'state', 'transaction', 'live', 'background', 'api', 'control', 'cli']
  subdir(folder)
endforeach

# All of the library, with its internal symbols, for the helpers and the unit tests too.
internal_dependencies = [glib, yaml, elf, zstd, lz4, jansson, threads, dl, libm, demangler,
  cuda_headers]
internal = static_library('gpuplug-internal',
  base_sources, process_sources, catalog_sources, toolchain_sources, model_sources, array_sources,
  device_sources, state_sources, transaction_sources, live_sources, background_sources, api_sources,
  control_sources,
  include_directories: [public_include, private_include],
  dependencies: internal_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true)
internal_dep = declare_dependency(link_with: internal, dependencies: internal_dependencies,
  include_directories: [public_include, private_include])

# The driver may call back after the last runtime is gone, so the library is never unloaded.
libgpuplug = shared_library('gpuplug',
  link_whole: internal,
  dependencies: internal_dependencies,
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions',
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  version: meson.project_version(),
  install: true)

helper_directory = get_option('libdir') / 'gpuplug'
helper_programs = [
  executable('gpuplug-worker', worker_sources, embedded,
    dependencies: internal_dep,
    install: true,
    install_dir: helper_directory),
  executable('gpuplug-trial', 'cli/trial.c', helper_source,
    dependencies: internal_dep,
    install: true,
    install_dir: helper_directory),
]

# Listing the helpers as sources has them built with any program that uses the library.
helpers_built = custom_target('helpers', output: 'helpers.h', command: ['touch', '@OUTPUT@'],
  depends: helper_programs)
gpuplug_dep = declare_dependency(link_with: libgpuplug, include_directories: public_include,
  sources: helpers_built)
meson.override_dependency('gpuplug', gpuplug_dep)

# Paths between installed files are relative, so that the prefix can move.
prefix = get_option('prefix')
relative = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
libdir = prefix / get_option('libdir')
libdir_from_bin = run_command(relative, libdir, prefix / get_option('bindir'), check: true).stdout()
include_from_lib = run_command(relative, prefix / get_option('includedir'), libdir, check: true).stdout()

gpuplug_cli = executable('gpuplug', cli_sources,
  include_directories: private_include,
  dependencies: [gpuplug_dep, cli_dependencies],
  install_rpath: '$ORIGIN' / libdir_from_bin,
  install: true)
meson.override_find_program('gpuplug', gpuplug_cli)

subdir('cudart')
if get_option('python')
  subdir('python')
endif

package = {'VERSION': meson.project_version(), 'INCLUDE_FROM_LIB': include_from_lib, 'AT': '@',
           'INLINING_FLAG': inlining_flag}
foreach file, directory : {'gpuplug.pc': 'pkgconfig', 'gpuplug-cudart.pc': 'pkgconfig',
                           'gpuplugConfig.cmake': 'cmake/gpuplug',
                           'gpuplugConfigVersion.cmake': 'cmake/gpuplug'}
  configure_file(input: 'package' / file + '.in', output: file, configuration: package,
    install_dir: get_option('libdir') / directory)
endforeach
