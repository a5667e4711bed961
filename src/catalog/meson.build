catalog_sources = []
