describe = executable('describe', 'describe.c', dependencies: core)
datadir = get_option('datadir')

manual = custom_target('manual', input: 'cuview.1.in', output: 'cuview.1', feed: true,
  capture: true, command: [describe, 'man'], install: true,
  install_dir: get_option('mandir') / 'man1')

completions = []
foreach shell, place : {
  'bash': ['cuview', 'bash-completion/completions'],
  'zsh': ['_cuview', 'zsh/site-functions'],
  'fish': ['cuview.fish', 'fish/vendor_completions.d'],
}
  completions += custom_target(shell + '-completions', output: place[0], capture: true,
    command: [describe, shell], install: true, install_dir: datadir / place[1])
endforeach

install_data('modulefile', rename: 'cuview', install_dir: datadir / 'modulefiles')
docdir = datadir / 'doc/cuview'
install_data('../README.md', '../LICENSE', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../examples', install_dir: docdir)
install_subdir('../themes', install_dir: docdir)
