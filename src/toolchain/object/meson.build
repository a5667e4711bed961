toolchain_sources += files('arithmetic.c', 'cubin.c', 'fatbin.c', 'fatbin_format.c', 'object.c',
  'ptxas_options.c', 'records.c', 'resources.c', 'rewritten.c', 'section.c')
