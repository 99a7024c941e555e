sources += files(
  'database.c',
  'model.c',
  'storage.c',
)
