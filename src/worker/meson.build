worker_sources = files('compile.c', 'headers.c', 'link.c', 'main.c', 'precompiled.c', 'twin.c')
