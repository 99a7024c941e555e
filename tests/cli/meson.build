foreach name : ['format-1', 'handing-on', 'layers', 'manual', 'opening', 'spool-1', 'tap', 'threads']
  test('cli/' + name, tap, args: files(name + '.sh'), protocol: 'tap', env: test_env,
    depends: [cuview, manual, completions], suite: 'cli', timeout: 600)
endforeach
unit_tests += ['cli/follow', 'cli/lacks', 'cli/losses', 'cli/sensors', 'cli/windows']
