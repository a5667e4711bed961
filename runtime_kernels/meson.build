# The worker carries these files, so that an installed library needs no data directory. The depfile
# names each file and directory, so a new header is picked up without being listed here.
embedded = custom_target('embedded',
  output: 'embedded.c',
  depfile: 'embedded.d',
  command: [python, files('embed.py'), '@OUTPUT@', '@DEPFILE@',
            meson.project_source_root() / 'include', meson.current_source_dir()])
