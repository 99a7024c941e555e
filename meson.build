project('cuview', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wwrite-strings', '-Wpointer-arith', '-Wimplicit-fallthrough', '-Wfloat-conversion',
  '-Wno-missing-field-initializers'), language: 'c')

static = get_option('static_libraries')
threads = dependency('threads')
math = cc.find_library('m')
dl = cc.find_library('dl')
ncurses = dependency('ncursesw', static: static)
sqlite = dependency('sqlite3', version: '>=3.35', static: static)
pcre2 = dependency('libpcre2-8', version: '>=10.34', static: static)
iconv = dependency('iconv')
zlib = dependency('zlib', static: static)
zstd = dependency('libzstd', required: get_option('zstd'), static: static)
yajl = cc.find_library(static ? 'yajl_s' : 'yajl', has_headers: 'yajl/yajl_parse.h',
  required: get_option('yajl'), static: static)
elf = dependency('libelf', required: get_option('elfutils'), static: static)
dw = dependency('libdw', version: '>=0.171', required: get_option('libdw'), static: static)
# The injected library loads it when it is needed, so nothing is linked with it.
unwind = dependency('libunwind', required: get_option('libunwind'))
iberty = cc.find_library('iberty', has_headers: 'libiberty/demangle.h',
  required: get_option('libiberty'))
demangler = iberty.found() ? iberty : declare_dependency(link_args: '-lsupc++')

config = configuration_data()
config.set_quoted('CUVIEW_VERSION', meson.project_version())
config.set10('HAVE_ZSTD', zstd.found())
config.set10('HAVE_YAJL', yajl.found())
config.set10('HAVE_ELFUTILS', elf.found())
config.set10('HAVE_LIBDW', dw.found() and elf.found())
config.set10('HAVE_LIBUNWIND', unwind.found())
config.set10('HAVE_LIBIBERTY', iberty.found())

# Each folder adds its files to `sources`, and may add to `config`.
root = include_directories('.')
sources = []
subdir('base')
subdir('trace')
subdir('importers')
subdir('analysis')
subdir('report')
subdir('capture')
subdir('tui')
subdir('cli')
configure_file(output: 'config.h', configuration: config)

libraries = [threads, math, dl, ncurses, sqlite, pcre2, iconv, zlib, zstd, yajl, elf, dw,
  demangler]
core = declare_dependency(
  link_with: static_library('cuview-core', sources, include_directories: root,
    dependencies: libraries),
  include_directories: root,
  dependencies: libraries)
cuview = executable('cuview', 'cli/main.c', dependencies: core, install: true)

subdir('packaging')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
