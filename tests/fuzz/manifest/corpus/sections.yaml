version: 1
dispatcher: [network.cu]
interfaces:
  neuron_model: {header: neuron.h}
  rule: float(float)
directories:
  - {path: models, interface: neuron_model}
plugins:
  - leaky.cu
  - source: rules/stdp.cu
    functions: {stdp: rule}
    defines: {WINDOW: 20}
    variables: {rate: 0.01, taps: [1, 2, 3]}
    checks: [{call: stdp, with: [0], expect: 0.01}]
instances:
  gentle: {function: leaky, parameters: {slope: 0.05}}
slots:
  learning_rule: {bind: stdp, inline: true}
  activation: gentle
variables:
  time_step: 0.1
