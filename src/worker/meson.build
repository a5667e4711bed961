worker_sources = helper_source + files('assemble.c', 'compile.c', 'headers.c', 'link.c', 'main.c',
  'precompiled.c', 'scratch.c', 'twin.c')
