# The command is built from these too, so they use the public API only.
control_shared_sources = files('address.c', 'describe.c', 'evaluate.c', 'number_list.c', 'reply.c')
control_sources = control_shared_sources + files('connection.c', 'control.c', 'followers.c',
  'metrics.c', 'request.c')
