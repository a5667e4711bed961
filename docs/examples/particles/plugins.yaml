version: 1
interfaces:
  potential: {header: particles.h, signature: "Vector(const Vector &, const Vector &)"}
plugins:
  - {source: lennard_jones.cu, interface: potential}
  - {source: morse.cu, interface: potential}
instances: # the binary mixture of Kob and Andersen
  a_a: {function: lennard_jones, parameters: {epsilon: 1.0, sigma: 1.0}}
  a_b: {function: lennard_jones, parameters: {epsilon: 1.5, sigma: 0.8}}
  b_b: {function: lennard_jones, parameters: {epsilon: 0.5, sigma: 0.88}}
