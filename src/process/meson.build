process_sources = files('directory.c', 'process.c', 'serialised.c', 'wire.c')

# For the helper programs alone, since it prints and exits.
helper_source = files('helper.c')
