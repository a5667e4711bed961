worker_sources = files('assemble.c', 'compile.c', 'headers.c', 'link.c', 'main.c',
  'precompiled.c', 'twin.c')
