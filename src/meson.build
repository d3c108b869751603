fs = import('fs')
cc = meson.get_compiler('c')
if not cc.compiles('typedef float v __attribute__((vector_size(16)));', name: 'vector types')
  error('The kernels need GCC or Clang (on Windows: clang-cl)')
endif

package = 'faceage_core._native'
module = {'subdir': 'faceage_core/_native', 'install': true, 'limited_api': '3.14'}

cython = meson.get_compiler('cython').cmd_array()

# Cython's memoryview support is compiled once, not into every module.
runtime = custom_target(
  output: 'cython_runtime.c',
  command: [cython, '-3', '--generate-shared=@OUTPUT@'],
)
py.extension_module('cython_runtime', runtime, kwargs: module)

cython_args = [
  '--shared=' + package + '.cython_runtime',
  '-Xboundscheck=' + get_option('boundscheck').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xinitializedcheck=False',
  '-Xcdivision=True',
]

# Neither flag changes a result; both let loops with square roots and comparisons vectorise.
c_args = ['-fno-math-errno', '-fno-trapping-math']
if host_machine.cpu_family() == 'aarch64' and cc.get_id() == 'gcc'
  c_args += '-fno-schedule-insns'  # as on x86-64; it moves loads so early that sums spill
endif
# Kernels pass constants to inline functions so that loops unroll, which needs them really inlined.
always_inline = ['-DCYTHON_INLINE=inline __attribute__((always_inline))']

levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64' and not get_option('baseline_only')
  levels += {
    'x86_64_v3': ['-march=x86-64-v3'],
    'x86_64_v4': ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  }
endif

fused_multiply_add = ['-ffp-contract=fast']
same_codes = ['-ffp-contract=off', '-funroll-loops']  # unfused, so alike on every level
families = {
  'bif': fused_multiply_add,
  'bounds': [],
  'chain': fused_multiply_add,
  'closest': fused_multiply_add,
  'density': fused_multiply_add + ['-funroll-loops'],
  'encode': fused_multiply_add,
  'latent': fused_multiply_add,
  'lbp': same_codes,
  'lbp_skimage': ['-ffp-contract=off'],
  'local': fused_multiply_add + ['-funroll-loops'],
  'mesh': fused_multiply_add,
  'mixture': fused_multiply_add,
  'smooth': fused_multiply_add + ['-funroll-loops'],
  'tree_fit': fused_multiply_add,
  'volumes': same_codes,
}

py.extension_module(
  'cpu',
  'cpu.pyx',
  c_args: '-DBUILT_ALL_LEVELS=' + (levels.keys().length() > 1).to_int().to_string(),
  kwargs: module,
)
py.extension_module(
  'calls',
  'calls.pyx',
  cython_args: cython_args + ['-I' + meson.project_source_root()],
  kwargs: module,
)
if fs.exists('detections.pyx')  # the kernels' own distribution leaves it out
  py.extension_module('detections', 'detections.pyx', cython_args: cython_args, kwargs: module)
endif

foreach family, family_args : families
  # Cython translates a family once. Each level's module is that C under another name.
  source = custom_target(
    input: family + '.pyx',
    output: family + '.c',
    depfile: family + '.c.dep',
    command: [
      cython, '-3', '--fast-fail', '--depfile', cython_args,
      '--module-name', package + '.' + family, '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
  foreach level, level_args : levels
    name = family + '_' + level
    flags = ['-DPyInit_@0@=PyInit_@1@'.format(family, name)]
    foreach flag : c_args + level_args + family_args + always_inline
      is_wrapped = cc.get_argument_syntax() == 'msvc' and not flag.startswith('-D')
      flags += is_wrapped ? '/clang:' + flag : flag
    endforeach
    py.extension_module(name, source, c_args: flags, kwargs: module)
  endforeach
endforeach
