# These use libc alone, and go into the injected library as well.
shared_with_injection = files('inject/output.c', 'inject/placement.c', 'inject/settings.c')
sources += shared_with_injection + files(
  'checkup.c',
  'child.c',
  'converter.c',
  'injection.c',
  'job.c',
  'last_resort.c',
  'launch.c',
  'naming.c',
  'nvml.c',
  'perf.c',
  'perf_inbox.c',
  'perf_rings.c',
  'polling.c',
  'recorder.c',
  'roll.c',
  'sample_stacks.c',
  'schedule.c',
  'sensors.c',
  'slot.c',
  'symbols.c',
  'target.c',
  'tasks.c',
  'tenants.c',
  'trigger.c',
  'unwind.c',
)

cuda_folders = get_option('cupti_include')
if cuda_folders.length() == 0 and not get_option('cuda').disabled()
  cuda_folders = run_command('sh', files('find-headers'), check: true).stdout().strip().split('\n')
endif
cuda_args = []
foreach folder : cuda_folders
  # After the system's, so that a conda prefix supplies no other header.
  cuda_args += folder == '' ? [] : ['-idirafter', folder]
endforeach
have_cupti = cc.has_header_symbol('cupti.h', 'CUPTI_ACTIVITY_KIND_MEMORY2', args: cuda_args,
  required: get_option('cuda'))
have_nvtx = cc.has_header('nvtx3/nvToolsExt.h', args: cuda_args, required: get_option('cuda'))
if not have_cupti and not get_option('cuda').disabled()
  warning('The CUPTI headers of CUDA 11.2 or later were not found, so this cuview will record no',
    'GPU work. Set CUDA_HOME or -Dcupti_include, and set up again.')
endif

injection_folder = get_option('prefix') / get_option('libdir') / 'cuview'
way_up = ''
foreach part : get_option('bindir').split('/')
  way_up += '../'
endforeach
config.set10('HAVE_CUPTI', have_cupti)
config.set10('HAVE_NVTX', have_nvtx)
config.set_quoted('INJECTION_FOLDER', way_up + get_option('libdir') / 'cuview')

injection_sources = shared_with_injection + files(
  '../importers/spool/windows.c',
  'inject/exits.c',
  'inject/filter.c',
  'inject/frames.c',
  'inject/gate.c',
  'inject/held_calls.c',
  'inject/held_ranges.c',
  'inject/modules.c',
  'inject/mpi/abi.c',
  'inject/mpi/groups.c',
  'inject/mpi/hooks.c',
  'inject/mpi/intercept.c',
  'inject/mpi/requests.c',
  'inject/mpi/sizes.c',
  'inject/mpi/threads.c',
  'inject/native.c',
  'inject/openacc.c',
  'inject/peek.c',
  'inject/python.c',
  'inject/python_lines.c',
  'inject/queue.c',
  'inject/session.c',
  'inject/stacks.c',
  'inject/tally.c',
  'inject/watcher.c',
)
if have_nvtx
  injection_sources += files('inject/nvtx.c')
endif
if have_cupti
  injection_sources += files(
    'inject/activity.c',
    'inject/buffers.c',
    'inject/calls.c',
    'inject/devices.c',
    'inject/gpu.c',
    'inject/graphs.c',
    'inject/libcupti.c',
  )
endif

# GCC would clear and copy records with `rep`, which takes longer to start than libc to finish.
quick_copies = cc.get_supported_arguments('-mstringop-strategy=libcall')

# It is loaded into other people's programs, which have no sanitizer's runtime. NVTX may unload
# it, while its thread and exit handlers are still there.
injection = shared_library('cuview-inject', injection_sources,
  include_directories: root,
  c_args: cuda_args + quick_copies + '-fno-sanitize=all',
  link_args: ['-fno-sanitize=all', '-Wl,-z,nodelete', '-Wl,-z,now'],
  dependencies: [threads, dl],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: injection_folder)

preload = shared_library('cuview-preload', 'inject/modules.c', 'inject/preload.c',
  include_directories: root,
  c_args: '-fno-sanitize=all',
  link_args: ['-fno-sanitize=all', '-Wl,-z,now'],
  dependencies: dl,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: injection_folder)
