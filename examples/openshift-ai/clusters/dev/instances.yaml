- op: replace
  path: /spec/generators/0/list/elements
  value:
    - name: instance
      path: components/instance/base
