cli_sources = base_shared_sources + control_shared_sources + files('arguments.c', 'array.c', 'check.c',
  'client.c', 'code.c', 'columns.c', 'ctl.c', 'help.c', 'init.c', 'input.c', 'loading.c', 'log.c', 'main.c',
  'npy.c', 'program.c', 'run.c', 'scalar.c', 'serve.c', 'show.c', 'supervisor.c', 'system.c')
cli_sources += custom_target('project', output: 'project.c', depfile: 'project.d',
  command: [python, files('../../runtime_kernels/embed.py'), '@OUTPUT@', '@DEPFILE@',
            meson.current_source_dir() / 'project', meson.project_source_root() / 'include'])
cli_dependencies = [glib, jansson, libm, threads]

install_man(meson.project_source_root() / 'docs' / 'gpuplug.1')
