test_support = declare_dependency(
  link_with: static_library('test-support', 'support/job.c', 'support/recording.c',
    'support/support.c', 'support/synthetic.c', dependencies: [core, cmocka]),
  dependencies: [core, cmocka])
test_env = environment({
  'CUVIEW': cuview.full_path(),
  'CUVIEW_SOURCE': meson.project_source_root(),
  'CUVIEW_CACHE_DIR': meson.current_build_dir() / 'cache',
  'XDG_CONFIG_HOME': meson.current_build_dir() / 'no-config',
  'LC_ALL': 'C.UTF-8',
})
# It runs a cmocka or shell test, and tells meson which cases passed, failed or were skipped.
tap = find_program('support/tap')

# Each folder lists its cmocka programs in `unit_tests`, and declares any other test itself.
unit_tests = []
subdir('base')
subdir('trace')
subdir('importers')
subdir('job')
subdir('analysis')
subdir('capture')
subdir('tui')
subdir('cli')
subdir('fuzz')

foreach name : unit_tests
  program = executable(name.underscorify(), name + '.c', dependencies: test_support)
  test(name, tap, args: program, protocol: 'tap', env: test_env, depends: cuview,
    suite: name.split('/')[0], timeout: 600)
endforeach

executable('live-view', '../bench/live_view.c', 'tui/driver.c', dependencies: test_support)
executable('ranks-job', '../bench/ranks_job.c', dependencies: test_support)
