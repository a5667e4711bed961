array_sources = files('axes.c', 'call.c', 'element.c', 'operand.c', 'signature.c', 'twin.c')
