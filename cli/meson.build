sources += files(
  'cache.c',
  'command.c',
  'commands.c',
  'help.c',
  'import.c',
  'meter.c',
  'run.c',
)
