PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PACKAGE := bloomrange-$(VERSION)-linux-$(shell uname -m)
MODULE := target/release/libbloomrange.so
COMMAND := target/release/bloomrange
SOURCES := Cargo.toml Cargo.lock $(shell find src crates/*/src crates/*/Cargo.toml -type f)

# module.conf names this folder.
export CARGO_TARGET_DIR := target
export REDIS_SERVER FILE PREFIX DESTDIR

.PHONY: build server run test bench install dist clean

build: $(MODULE) $(COMMAND)

# A rule on files, so that `sudo make install` needs no Rust once `make` has run.
$(MODULE) $(COMMAND): $(SOURCES)
	@scripts/setup.sh compiler
	cargo build --release --locked -p bloomrange -p bloomrange-cli
	@touch $(MODULE) $(COMMAND)

server:
	@scripts/setup.sh server

run: server build
	@scripts/run.sh

test: server build
	cargo test --workspace --locked

# ONLY picks groups. The client is a development build: only the server's time counts.
bench: server build
	@cargo test --quiet --workspace --locked --bench peers -- $(ONLY)

install: build
	scripts/install.sh $(MODULE) $(COMMAND) module.conf

dist: build
	rm -rf target/$(PACKAGE)
	mkdir -p target/$(PACKAGE)
	cp -R $(MODULE) $(COMMAND) scripts/install.sh README.md CHANGELOG.md LICENSE-* docs target/$(PACKAGE)
	sed 's|$(MODULE)|./libbloomrange.so|' module.conf > target/$(PACKAGE)/module.conf
	tar -C target --owner=0 --group=0 -czf target/$(PACKAGE).tar.gz $(PACKAGE)
	@echo target/$(PACKAGE).tar.gz

clean:
	cargo clean
