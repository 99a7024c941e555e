sources += files(
  'actions.c',
  'bars.c',
  'canvas.c',
  'chrome.c',
  'detail.c',
  'dispatch.c',
  'figures.c',
  'header.c',
  'help.c',
  'ini.c',
  'jumps.c',
  'keys.c',
  'labels.c',
  'lane_tree.c',
  'lanes.c',
  'layout.c',
  'live.c',
  'look.c',
  'mouse.c',
  'panel.c',
  'panel_aside.c',
  'panel_event.c',
  'panel_findings.c',
  'panel_tables.c',
  'panel_time.c',
  'prompt.c',
  'ruler.c',
  'runs.c',
  'search.c',
  'select.c',
  'session.c',
  'settings.c',
  'share.c',
  'sheet.c',
  'sight.c',
  'signals.c',
  'style.c',
  'terminal.c',
  'terminfo.c',
  'theme.c',
  'timeline.c',
  'view.c',
  'viewer.c',
  'workers.c',
)

# The built-in themes are the files of themes/, as C strings.
theme_texts = configuration_data()
foreach name : ['dark', 'light', 'colour-blind-safe', '16-colour', 'mono']
  text = import('fs').read(meson.project_source_root() / 'themes' / name + '.ini')
  theme_texts.set_quoted('THEME_' + name.underscorify().to_upper(), text.replace('\n', '\\n'))
endforeach
configure_file(output: 'built_in_themes.h', configuration: theme_texts)
