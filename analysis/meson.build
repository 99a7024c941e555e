sources += files(
  'finish.c',
)
