cli_sources = base_shared_sources + control_shared_sources + files('arguments.c', 'check.c',
  'client.c', 'ctl.c', 'help.c', 'input.c', 'loading.c', 'log.c', 'main.c', 'run.c', 'serve.c',
  'show.c', 'system.c')
cli_dependencies = [glib, jansson, libm, threads]

install_man(meson.project_source_root() / 'docs' / 'gpuplug.1')
