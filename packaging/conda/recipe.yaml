# For rattler-build; `make conda-package` runs it. It repacks the files of `make package`, since
# conda-forge has neither libiberty nor libcsv to build against.
context:
  version: ${{ env.get("AUGER_VERSION") }}

recipe:
  name: auger
  version: ${{ version }}

outputs:
  - package:
      name: auger
    source:
      path: ../../build/packages/auger-${{ version }}-linux-${{ "aarch64" if aarch64 else "x86_64" }}.tar.gz
    build:
      script: cp -a bin include lib share "$PREFIX"
      dynamic_linking:
        binary_relocation: false
    requirements:
      run:
        - __glibc >=2.28
    tests:
      - script:
          - auger --version
          - auger record -o result -- sh -c 'timeout 0.3 sh -c "while true; do true; done"; true'
          - auger view result --no-open
    about:
      summary: Sampling profiler for programs that mix Python with C, C++ or Fortran
      license: MIT AND LGPL-3.0-or-later AND LGPL-2.1-or-later AND BSD-2-Clause AND BSD-3-Clause AND ISC AND NCSA AND Zlib AND bzip2-1.0.6
      license_file:
        - share/doc/auger/LICENSE
        - share/doc/auger/third-party/

  - package:
      name: auger-labels
    source:
      path: ../../build/packages/auger_labels-${{ version }}-py3-none-any.whl
      file_name: auger_labels-${{ version }}-py3-none-any.whl
    build:
      noarch: python
      script: python -m pip install --no-index --no-deps *.whl
    requirements:
      host:
        - python
        - pip
      run:
        - python >=3.8
    tests:
      - python:
          imports: auger
    about:
      summary: Profile a block or a notebook cell with auger, and mark regions and events
      license: MIT
