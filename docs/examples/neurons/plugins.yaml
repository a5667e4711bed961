version: 1
dispatcher: [network.cu]
interfaces:
  neuron_model: {header: neuron.h}
directories:
  - {path: models, interface: neuron_model}
  - {path: rules}
slots:
  learning_rule: {bind: stdp}
