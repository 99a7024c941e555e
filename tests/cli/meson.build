test('cli/opening', find_program('opening.sh'), env: test_env, depends: cuview, suite: 'cli',
  timeout: 600)
