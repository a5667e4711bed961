catalog_sources = files('catalog.c', 'compare.c', 'document.c', 'fields.c', 'files.c', 'listing.c',
  'manifest.c', 'memory.c', 'notifier.c', 'outcome.c', 'plan.c', 'read.c', 'retry.c')
