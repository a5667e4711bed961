state_sources = files('histories.c', 'journal.c', 'settings.c', 'state.c', 'suspect.c')
