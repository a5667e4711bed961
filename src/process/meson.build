process_sources = files('process.c', 'wire.c')

# For the helper programs alone, since it prints and exits.
helper_source = files('helper.c')
