foreach name : ['drawing', 'keys', 'lanes', 'live', 'monkey', 'path', 'ranks', 'screens', 'settings', 'steps', 'terminal']
  program = executable('tui_' + name, name + '.c', 'driver.c', dependencies: test_support)
  test('tui/' + name, tap, args: program, protocol: 'tap', env: test_env, depends: cuview,
    suite: 'tui', timeout: 600)
endforeach
