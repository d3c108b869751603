# Builds and tests the wheels of both distributions, each from its sdist. It publishes nothing.
# cibuildwheel's settings are in each distribution's pyproject.toml.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  sdists:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist --outdir dist .
      - run: pipx run build --sdist --outdir dist packaging/kernels
      - uses: actions/upload-artifact@v4
        with:
          name: sdists
          path: dist/*.tar.gz
          if-no-files-found: error

  wheels:
    needs: sdists
    strategy:
      fail-fast: false
      matrix:
        package: [faceage_core, faceage_kernels]
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdists
          path: dist
      - name: Build and test
        shell: bash
        env:
          PACKAGE: ${{ matrix.package }}
        run: pipx run --spec "cibuildwheel>=3" cibuildwheel --output-dir wheelhouse dist/"$PACKAGE"-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.package }}-${{ matrix.runner }}
          path: wheelhouse/*.whl
          if-no-files-found: error
