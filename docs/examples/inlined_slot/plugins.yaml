version: 1
dispatcher: [kernels.cu]
plugins: [congruential.cu]
slots:
  rule: {bind: congruential, inline: true}
