unit_tests += [
  'trace/file',
  'trace/scan',
  'trace/writer',
  'trace/zoom',
]
