# gpuplug run plugins/plugins.yaml --function activation --values -1,0,1
version: 1

directories: [.]

# An entry of its own gives one of the directory's files more options.
plugins:
  - source: gelu.cu
    checks:
      - {call: gelu, with: [1], expect: 0.8413447}

instances:
  very_leaky: {function: leaky_relu, parameters: {slope: 0.25}}

slots:
  activation: {bind: gelu}
