foreach name : ['formats', 'handing-on', 'layers', 'manual', 'opening', 'spools', 'tap', 'threads']
  test('cli/' + name, tap, args: files(name + '.sh'), protocol: 'tap', env: test_env,
    depends: [cuview, manual, completions], suite: 'cli', timeout: 600)
endforeach
foreach name : ['commands', 'files', 'output', 'viewer']
  test('cli/release-1-' + name, tap, args: files('release-1-' + name + '.sh'), protocol: 'tap',
    env: test_env, depends: [cuview, injection, preload, subjects], suite: 'cli', timeout: 600)
endforeach
foreach way : ['keys', 'names']
  test('cli/release-1-' + way, tap, args: [files('release-1-keys.sh'), way], protocol: 'tap',
    env: test_env, depends: cuview, suite: 'cli', timeout: 600)
endforeach
unit_tests += ['cli/follow', 'cli/lacks', 'cli/losses', 'cli/sensors', 'cli/windows']
