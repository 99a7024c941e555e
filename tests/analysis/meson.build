unit_tests += [
  'analysis/advice',
  'analysis/align',
  'analysis/collectors',
  'analysis/commands',
  'analysis/communication',
  'analysis/diff',
  'analysis/expected',
  'analysis/explain',
  'analysis/findings',
  'analysis/first_calls',
  'analysis/kernel_classes',
  'analysis/loops',
  'analysis/many_names',
  'analysis/names',
  'analysis/prediction',
  'analysis/properties',
  'analysis/ranks',
  'analysis/steps',
]

# It compares with the CUDA toolkit's calculator, where that header is installed.
test('analysis/occupancy', tap, protocol: 'tap',
  args: executable('analysis_occupancy', 'occupancy.c', dependencies: test_support,
    c_args: cuda_args),
  env: test_env, suite: 'analysis', timeout: 600)
