sources += files(
  'cache.c',
  'command.c',
  'commands.c',
  'doctor.c',
  'export.c',
  'help.c',
  'import.c',
  'meter.c',
  'record.c',
  'run.c',
)
