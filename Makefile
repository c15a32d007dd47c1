# Everything uses Cargo's release profile, because each profile compiles RocksDB anew.
CARGO ?= cargo
RELEASE = $(or $(CARGO_TARGET_DIR),$(shell $(CARGO) metadata --no-deps --format-version 1 | \
	python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])'))/release
DIST = relweave-$(shell $(RELEASE)/relweave --version | cut -d' ' -f2)-$(shell uname -sm | tr 'A-Z ' 'a-z-')

.PHONY: build demo test lint dist gpu-check train-cuda packages

build: packages
	$(CARGO) build --release --locked
	$(RELEASE)/relweave setup

demo: build
	@store=$$(mktemp -d) && trap 'rm -rf "$$store"' EXIT && \
	$(RELEASE)/relweave load --location "$$store" --file examples/corpus.ttl && \
	$(RELEASE)/relweave enrich --location "$$store" && echo && \
	$(RELEASE)/relweave explain --location "$$store"

test: build
	$(CARGO) test --release --locked

lint: packages
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --all-targets -- --deny warnings

dist: build
	rm -rf dist/$(DIST) && mkdir -p dist/$(DIST)/onnxruntime
	cp -R $(RELEASE)/relweave $(RELEASE)/relweave-train README.md LICENSE-* docs queries dist/$(DIST)
	cp "$$(dirname "$$($(RELEASE)/relweave setup)")"/* dist/$(DIST)/onnxruntime
	mv dist/$(DIST)/onnxruntime/lib* dist/$(DIST)
	tar -C dist -czf dist/$(DIST).tar.gz $(DIST) && rm -r dist/$(DIST)

# Needs an NVIDIA GPU. For a corpus of your own, add CHECK='--file graph.ttl --pairs pairs.rq'.
gpu-check: build
	$(RELEASE)/relweave setup --cuda
	PATH="$(RELEASE):$$PATH" bench/gpu_check.py $(CHECK)

# Needs the CUDA toolkit; docs/training.md has the settings.
train-cuda: packages
	$(CARGO) build --release --locked --features relweave-train/cuda

# What RocksDB's build and `relweave setup` need, on Debian and its kin.
packages:
	@command -v dpkg-query >/dev/null || exit 0; missing=; \
	for package in g++ libclang-dev; do \
		dpkg-query -W -f '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || missing="$$missing $$package"; \
	done; \
	python3 -m pip --version >/dev/null 2>&1 || missing="$$missing python3-pip"; \
	[ -n "$$missing" ] || exit 0; \
	[ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update && $$sudo apt-get install --yes --no-install-recommends $$missing
