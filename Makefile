# A thin front for CMake. docs/installing.md and docs/contributing.md describe the targets.
PREFIX ?= /usr/local
# For example -DCMAKE_PREFIX_PATH=DIR. CC and CFLAGS work too. All count only in the first build.
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
# Debian's pytest belongs to the system's Python, which pyenv or conda may hide.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
MAKEFLAGS += --no-print-directory
CONFIGURE = cmake -S . --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF $(CMAKE_FLAGS)
# The source tarball carries the viewer ready built.
BUILD_PACKAGES = build $(if $(wildcard viewer/built),,viewer)

all: build/CMakeCache.txt
	@cmake --build build -j $(JOBS)

build/CMakeCache.txt:
	@scripts/install-packages.sh $(BUILD_PACKAGES)
	@$(CONFIGURE) -B build || { rm -f $@; exit 1; }

build/unit/CMakeCache.txt:
	@scripts/install-packages.sh $(BUILD_PACKAGES) test
	@$(CONFIGURE) -B build/unit -DAUGER_UNIT_TESTS=ON || { rm -f $@; exit 1; }

# Only bash expands the ~ of PREFIX=~/.local.
install: all
	@cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

ARCHITECTURES ?= $(sort $(shell uname -m) aarch64)
package:
	@scripts/install-packages.sh build viewer package
	@PYTHON="$(PYTHON)" JOBS=$(JOBS) packaging/make-packages.sh $(ARCHITECTURES)

conda-package: package
	@packaging/conda/make-package.sh

demo: all
	@scripts/install-packages.sh demo
	@rm -rf build/demo && mkdir build/demo
	$(CXX) -O2 -g -shared -fPIC -o build/demo/libforces.so examples/forces.cc
	build/bin/auger record -o build/demo/result -- $(PYTHON) examples/particles.py build/demo/libforces.so

test: unit-test e2e-test browser-test

unit-test: build/unit/CMakeCache.txt
	@cmake --build build/unit -j $(JOBS)
	@cd build/unit && ctest -j $(JOBS) --output-on-failure

e2e-test: all
	@scripts/install-packages.sh test
	$(PYTHON) -B -m pytest -n $(JOBS) $(TESTS)

BROWSERS ?= chromium firefox
browser-test: all
	@scripts/install-packages.sh test browser
	@scripts/install-viewer-tools.sh
	for browser in $(BROWSERS); do AUGER_BROWSER=$$browser node --test viewer/tests/*.test.js || exit; done

arm-build:
	@scripts/install-packages.sh $(BUILD_PACKAGES) test arm
	@scripts/install-arm-root.sh
	@$(CONFIGURE) -B build/arm/build -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake \
		-DAUGER_QUICK_BUILD=ON -DAUGER_EMULATED_TESTS=ON
	@cmake --build build/arm/build -j $(JOBS)

arm-unit-test: all arm-build
	@cd build/arm/build && ctest --output-on-failure -R walk_test
	$(PYTHON) -B -m pytest -n $(JOBS) tests/arm/test_decoder.py tests/arm/test_user_mode.py

# Two of the unit tests need a real kernel, so test_system.py runs them.
arm-test: arm-unit-test
	@cd build/arm/build && ctest -j $(JOBS) --output-on-failure -E '(walk|remote|stream)_test'
	@scripts/install-packages.sh arm-system
	@scripts/install-arm-root.sh system
	$(PYTHON) -B -m pytest tests/arm/test_system.py $(TESTS)

package-test: all package
	@scripts/install-packages.sh test package-test
	@scripts/install-libraries.sh
	$(PYTHON) -B -m pytest tests/packages

lint: build/CMakeCache.txt
	@scripts/install-packages.sh lint
	@scripts/lint.sh $(FILES)

bench: all
	@scripts/install-packages.sh test browser bench
	@scripts/install-pythons.sh && scripts/install-peers.sh && scripts/install-libraries.sh
	@scripts/install-conda.sh bench-python pandas scipy memray scalene
	@$(PYTHON) -B bench/run.py $(BENCHMARKS)

FUZZ_SECONDS ?= 600
fuzz: all
	@scripts/install-packages.sh fuzz
	@$(CONFIGURE) -B build/fuzz -DCMAKE_C_COMPILER=clang -DAUGER_FUZZERS=ON
	@cmake --build build/fuzz -j $(JOBS)
	@JOBS=$(JOBS) scripts/fuzz.sh $(FUZZ_SECONDS) $(TARGETS)

clean:
	rm -rf build

.PHONY: all install package conda-package demo test unit-test e2e-test browser-test arm-build arm-unit-test arm-test package-test lint bench fuzz clean
