sources += files(
  'cache.c',
  'command.c',
  'commands.c',
  'export.c',
  'help.c',
  'import.c',
  'meter.c',
  'run.c',
)
