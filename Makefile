# Everything uses Cargo's release profile, because each profile compiles RocksDB anew.
CARGO ?= cargo
RELEASE = $(or $(CARGO_TARGET_DIR),$(shell $(CARGO) metadata --no-deps --format-version 1 | \
	python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])'))/release
# What the archive takes from the checkout. It also takes whatever these pages link to.
SHIPPED = README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs examples queries models/default/README.md \
	cluster/enrich.py
SPARK = $(abspath $(RELEASE)/../spark)
PACKER = $(abspath $(RELEASE)/../wheel-packer)
# Installs the Debian packages in the shell's $$missing.
INSTALL = [ -z "$$missing" ] || { [ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update && $$sudo apt-get install --yes --no-install-recommends $$missing; }

.PHONY: build demo test lint dist wheel test-wheel page bench-page gpu-check train-cuda packages page-packages spark-packages

build: packages
	$(CARGO) build --release --locked
	$(RELEASE)/relweave setup

demo: build
	@store=$$(mktemp -d) && trap 'rm -rf "$$store"' EXIT && \
	$(RELEASE)/relweave load --location "$$store" --file examples/corpus.ttl && \
	$(RELEASE)/relweave enrich --location "$$store" && echo && \
	$(RELEASE)/relweave explain --location "$$store"

test: build page-packages spark-packages
	$(CARGO) test --release --locked
	RELWEAVE="$(abspath $(RELEASE)/relweave)" npm --prefix web test
	RELWEAVE="$(abspath $(RELEASE)/relweave)" PYTHONPATH="$(SPARK)" python3 -B -m unittest discover cluster

lint: packages page-packages
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --all-targets -- --deny warnings
	cp Cargo.lock fuzz/
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --release --manifest-path fuzz/Cargo.toml -- --deny warnings
	npm --prefix web run lint

# The bundle is committed, so that building needs no Node.js.
page: page-packages
	npm --prefix web run build

bench-page: build page-packages
	RELWEAVE="$(abspath $(RELEASE)/relweave)" npm --prefix web run bench

dist: build
	archive/pack.py --built "$(RELEASE)" --cargo "$(CARGO)" $(SHIPPED)

wheel: build
	python3 -m pip install --quiet --upgrade --target "$(PACKER)" --requirement archive/requirements.txt
	PYTHONPATH="$(PACKER)" archive/pack_wheel.py --built "$(RELEASE)" --cargo "$(CARGO)"

# The manual's page on other stores needs curl.
test-wheel: wheel
	@missing=; command -v curl >/dev/null || missing=curl; $(INSTALL)
	python3 -B -m unittest discover archive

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
	$(INSTALL)

# What working on the review page needs: Node.js 18 or later, Chromium, and web/'s packages.
page-packages:
	@command -v dpkg-query >/dev/null || exit 0; missing=; \
	command -v npm >/dev/null || missing="nodejs npm"; \
	[ -n "$$CHROMIUM" ] || command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		command -v google-chrome >/dev/null || missing="$$missing chromium fonts-dejavu-core"; \
	$(INSTALL)
	@node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)' || \
		{ echo "the review page's tools need Node.js 18 or later" >&2; exit 1; }
	@[ web/node_modules/.package-lock.json -nt web/package-lock.json ] || npm --prefix web ci

# What the cluster job's tests need: Java 17 or later, and Spark from PyPI.
spark-packages: packages
	@command -v dpkg-query >/dev/null || exit 0; missing=; \
	command -v java >/dev/null || missing=default-jre-headless; \
	command -v ps >/dev/null || missing="$$missing procps"; \
	$(INSTALL)
	@cmp -s cluster/requirements.txt "$(SPARK)/requirements.txt" || { rm -rf "$(SPARK)" && \
		python3 -m pip install --quiet --target "$(SPARK)" --requirement cluster/requirements.txt && \
		cp cluster/requirements.txt "$(SPARK)"; }
