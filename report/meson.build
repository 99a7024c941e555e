sources += files(
  'export.c',
  'export_output.c',
)
