cli_sources = []
cli_dependencies = []
