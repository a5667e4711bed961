%YAML 1.1
---
version: !!int 1 # note
? plugins
: - name: 'it''s'
    code: |
      text
    variables: {a: &x [[1], 2], b: [*x, *x]}
  - {<<: [{source: "\x61.cu"}, {stack: 0}]}
...
