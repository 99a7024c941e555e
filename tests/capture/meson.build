# The programs to record stand for users' own, and so have no sanitizer.
plain = {
  'include_directories': root,
  'c_args': cuda_args + '-fno-sanitize=all',
  'link_args': '-fno-sanitize=all',
  'dependencies': [threads, dl],
}
acc_module = shared_module('acc-subject', 'acc_subject.c', kwargs: plain)
subjects = [
  acc_module,
  executable('subject', 'subject.c', kwargs: plain),
  executable('acc-subject', 'acc_subject.c', kwargs: plain),
]
capture_tests = ['endings', 'lacks', 'launchers', 'operations', 'ranges', 'spool', 'targets', 'threads']
capture_env = test_env
capture_env.set('NVTX_FLAGS', ' '.join(cuda_args))
capture_env.prepend('PATH', meson.current_build_dir())
capture_env.set('ACC_SUBJECT', acc_module.full_path())
capture_env.set('HAS_NATIVE_LINES', unwind.found() and dw.found() and elf.found() ? 'yes' : 'no')

if have_nvtx
  subjects += executable('nccl-double', 'nccl_double.c', kwargs: plain)
endif
if have_cupti and have_nvtx
  cupti_double = shared_library('cupti', 'cupti_double.c', soversion: '12', kwargs: plain)
  driver_double = shared_library('cuda', 'driver_double.c', soversion: '1', kwargs: plain)
  subjects += [
    cupti_double,
    executable('gpu-subject', 'gpu_subject.c', link_with: driver_double, kwargs: plain),
  ]
  capture_env.set('CUPTI_DOUBLE', cupti_double.full_path())
  capture_tests += ['cupti_double', 'dependencies']
  runtime_double = shared_library('cudart', 'runtime_double.c', soversion: '12',
    link_with: driver_double, kwargs: plain)
  capture_env.set('RUNTIME_DOUBLE', runtime_double.full_path())
  test('capture/stacks', tap, args: files('stacks.sh'), protocol: 'tap', env: capture_env,
    depends: [cuview, injection, preload, subjects, runtime_double], suite: 'capture', timeout: 300)
  nvml_double = shared_library('nvidia-ml', 'nvml_double.c', soversion: '1', kwargs: plain)
  capture_env.set('NVML_DOUBLE', nvml_double.full_path())
  test('capture/windows', tap, args: files('windows.sh'), protocol: 'tap', env: capture_env,
    depends: [cuview, injection, preload, subjects, nvml_double], suite: 'capture', timeout: 600)
endif

test('capture/mpi', tap, args: files('mpi.sh'), protocol: 'tap', env: capture_env,
  depends: [cuview, injection, preload], suite: 'capture', timeout: 600)

test('capture/late_rank', tap, args: files('late_rank.sh'), protocol: 'tap', env: capture_env,
  depends: [cuview, injection, preload], suite: 'capture', timeout: 300, is_parallel: false)

harness = static_library('capture-harness', 'harness.c', '../../capture/inject/queue.c',
  dependencies: test_support)
foreach name : capture_tests
  program = executable('test_' + name, 'test_' + name + '.c', link_with: harness,
    dependencies: test_support)
  test('capture/' + name, tap, args: program, protocol: 'tap', env: capture_env,
    depends: [cuview, injection, preload, subjects], suite: 'capture', timeout: 300)
endforeach
