unit_tests += [
  'trace/file',
  'trace/plain_rows',
  'trace/scan',
  'trace/writer',
  'trace/zoom',
]
