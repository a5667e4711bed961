version: 1
dispatcher: [forces.o]
interfaces:
  pair_potential: {header: particles.h}
plugins:
  - {source: lennard_jones.cu, interface: pair_potential}
  - {source: morse.cu, interface: pair_potential}
instances: # the binary mixture of Kob and Andersen
  a_a: {function: lennard_jones, parameters: {epsilon: 1.0, sigma: 1.0}}
  a_b: {function: lennard_jones, parameters: {epsilon: 1.5, sigma: 0.8}}
  b_b: {function: lennard_jones, parameters: {epsilon: 0.5, sigma: 0.88}}
