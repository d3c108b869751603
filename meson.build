project(
  'faceage-core',
  'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)

subdir('src')

install_subdir(
  'faceage_core',
  install_dir: py.get_install_dir(),
  exclude_directories: run_command(
    py, '-c',
    'import glob; print(*glob.glob("**/__pycache__", root_dir="faceage_core", recursive=True))',
    check: true,
  ).stdout().split(),
)
