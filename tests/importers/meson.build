importers_help = static_library('importers-help', 'help.c', dependencies: test_support)
foreach name : [
  'attributes',
  'bad_input',
  'chrome',
  'dependencies',
  'export',
  'layouts',
  'messages',
  'ncu',
  'notes',
  'nsys',
  'nvprof',
  'reference',
  'reports',
  'stacks',
  'stream',
]
  program = executable('importers_' + name, name + '.c', dependencies: test_support,
    link_with: importers_help)
  test('importers/' + name, tap, args: program, protocol: 'tap', env: test_env, depends: cuview,
    suite: 'importers', timeout: 600)
endforeach
