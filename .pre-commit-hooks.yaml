- id: s4lens
  name: s4lens
  description: Finds what breaks when custom ABAP moves to S/4HANA.
  entry: s4lens check
  language: python
  # pre-commit always runs `pip install .` at the repository root and appends these arguments.
  # They replace the dependencies of the full distribution with those of s4lens-lite.
  additional_dependencies: [--no-deps, --requirement=requirements/lite.txt]
  files: (?i)\.(abap|asprog|aclass|asinc|asfunc|asfugr|aint|acinc|asddls|ddls|acds|view\.xml)$
  # One process uses all cores, and prints one summary.
  require_serial: true
