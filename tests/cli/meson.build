foreach name : ['format-1', 'manual', 'opening']
  test('cli/' + name, find_program(name + '.sh'), env: test_env,
    depends: [cuview, manual, completions], suite: 'cli', timeout: 600)
endforeach
