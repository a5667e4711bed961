control_sources = []
