unit_tests += [
  'trace/scan',
  'trace/writer',
  'trace/zoom',
]
