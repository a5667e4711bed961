array_sources = files('axes.c', 'call.c', 'choose.c', 'element.c', 'generate.c', 'operand.c',
  'plan.c', 'signature.c', 'twin.c', 'variant.c')
