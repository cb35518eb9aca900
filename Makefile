# A thin front for CMake. `make`, `make demo`, `make test`, `make lint`, `make install PREFIX=DIR`.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Debian's pytest belongs to the system's Python, which pyenv or conda may hide.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
MAKEFLAGS += --no-print-directory

all: build/CMakeCache.txt
	@cmake --build build -j $(JOBS)

build/CMakeCache.txt:
	@scripts/install-packages.sh build
	@cmake -S . -B build --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF || { rm -f $@; exit 1; }

build/unit/CMakeCache.txt:
	@scripts/install-packages.sh build test
	@cmake -S . -B build/unit --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	    -DAUGER_UNIT_TESTS=ON || { rm -f $@; exit 1; }

install: all
	@cmake --install build --prefix "$(PREFIX)"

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

browser-test: all
	@scripts/install-packages.sh test browser
	@scripts/install-viewer-tools.sh
	node --test viewer/tests/*.test.js

lint: build/CMakeCache.txt
	@scripts/install-packages.sh lint
	@scripts/lint.sh $(FILES)

FUZZ_SECONDS ?= 600
fuzz: all
	@scripts/install-packages.sh fuzz
	@cmake -S . -B build/fuzz --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	    -DCMAKE_C_COMPILER=clang -DAUGER_FUZZERS=ON
	@cmake --build build/fuzz -j $(JOBS)
	@scripts/fuzz.sh $(FUZZ_SECONDS) $(TARGETS)

clean:
	rm -rf build

.PHONY: all install demo test unit-test e2e-test browser-test lint fuzz clean
