version: 1
plugins:
  - &blur {source: blur.cu, name: narrow, functions: [blur], fast_math: true, defines: {RADIUS: 2}}
  - {<<: *blur, name: wide, defines: {RADIUS: 8}}
