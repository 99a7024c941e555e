test('cli/opening', find_program('opening.sh'), env: test_env, depends: cuview, suite: 'cli',
  timeout: 600)
test('cli/manual', find_program('manual.sh'), env: test_env,
  depends: [cuview, manual, completions], suite: 'cli', timeout: 600)
