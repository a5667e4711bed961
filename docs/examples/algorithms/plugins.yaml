version: 1
plugins: [rules.cu]
slots:
  combine: {bind: add}
  before: {bind: ascending}
  keep: {bind: is_even}
