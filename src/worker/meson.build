worker_arena = files('arena.c')
worker_sources = helper_source + worker_arena + files('assemble.c', 'headers.c', 'link.c', 'main.c',
  'make_rule.c', 'nvcc.c', 'nvrtc.c', 'precompiled.c', 'scratch.c', 'tools.c', 'twin.c')
