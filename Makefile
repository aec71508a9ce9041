# `make` leaves a prefix in $(BUILD) that can be moved as a whole. It needs Go and a C compiler.

BUILD  ?= build
GO     ?= go
CFLAGS ?= -O2 -g
RANKS  ?= 4

BIN  := $(BUILD)/bin
LIB  := $(BUILD)/lib
OBJ  := $(BUILD)/.obj
CORE := $(LIB)/highball/libhighball_core.so

# docs/guest-runtime.md gives the reason for each.
CORE_GODEBUG := asyncpreemptoff=1,gcshrinkstackoff=1,gcstoptheworld=2,containermaxprocs=0,updatemaxprocs=0

# Directories are listed too, so that removing a file counts as a change.
sources = go.mod go.sum Makefile $(shell find $(1) -name testdata -prune -o ! -name '*_test.go' -print)
go_build = CGO_ENABLED=0 $(GO) build -buildvcs=false -o $@ $(1) && touch $@

.PHONY: all run test test-install bench profile generate lint clean
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

include abi/front/front.mk

PRODUCTS := $(addprefix $(BIN)/,mpirun mpiexec mpicc mpicxx highball) $(BUILD)/include/mpi.h \
	$(FRONTS) $(CORE) $(LIB)/highball/describe

all: $(PRODUCTS)

include abi/loader/loader.mk
include abi/fortran/fortran.mk
include packaging/packaging.mk

$(BIN)/mpirun $(BIN)/mpicc $(BIN)/highball: $(BIN)/%: $(call sources,cmd internal mpi)
	$(call go_build,$(ENTRY) ./cmd/$*)

# cmd/mpirun/entry.go explains this.
$(BIN)/mpirun: ENTRY := -ldflags=-E=main.entry

$(BIN)/mpiexec: | $(BIN)/mpirun
	ln -sf mpirun $@

$(BIN)/mpicxx: | $(BIN)/mpicc
	ln -sf mpicc $@

$(LIB)/highball/describe: $(call sources,internal/callsite)
	$(call go_build,./internal/callsite/describe)

# Go's debug information makes gdb and Valgrind warn, and ends backtraces before the program's frames.
$(CORE): $(call sources,abi/core abi/crossing abi/standard internal) abi/loader/frames.S abi/loader/add-frames
	@rm -f $@ # go build would leave one that is current, and it has its frames already
	CGO_ENABLED=1 $(GO) build -buildvcs=false -buildmode=c-shared $(CORE_FLAGS) -o $@ \
		-ldflags='$(if $(DEBUG_CORE),,-w) -X runtime.godebugDefault=$(CORE_GODEBUG)' ./abi/core
	$(if $(DEBUG_CORE),,mkdir -p $(OBJ) && abi/loader/add-frames $@ $(OBJ)/frames $(CC))
	@rm -f $(@:.so=.h) && touch $@

# One run of the generator writes mpi.h and core.h.
$(OBJ)/generated: $(call sources,abi/api abi/crossing abi/gen abi/gentext internal/mpierr)
	@mkdir -p $(@D)
	$(GO) run ./abi/gen -c $(@D)
	@touch $@

$(BUILD)/include/mpi.h: $(OBJ)/generated
	@mkdir -p $(@D)
	cp $(OBJ)/mpi.h $@

$(OBJ)/heat: $(call sources,$(wildcard examples/heat mpi) internal)
	$(call go_build,./examples/heat)

run: all $(OBJ)/heat
	$(BIN)/mpirun -n $(RANKS) $(OBJ)/heat

# The cache of go test would not notice a change in a prefix outside this tree.
test: all
	HIGHBALL_PREFIX="$(abspath $(BUILD))" $(GO) test -count=1 ./...

# This packs and unpacks the prefix, and builds from an empty module cache. It needs root.
test-install: all
	HIGHBALL_PREFIX="$(abspath $(BUILD))" $(GO) test -count=1 -tags install ./test/install

# docs/performance.md describes BENCH and PEERS.
bench: all
	CGO_ENABLED=0 $(GO) build -buildvcs=false -o $(OBJ)/bench/ ./bench/...
	$(GO) build -C tools -buildvcs=false -o "$(abspath $(OBJ))/" ./benchreport
	$(OBJ)/benchreport --prefix $(BUILD) --go-programs $(OBJ)/bench $(BENCH)

# The compiler inlines what this profile shows to be hot. docs/developing.md says when to record it again.
# Go's profiler cannot follow a switch to the fiber.
PROFILED := $(abspath $(OBJ))/profiled
profile:
	$(MAKE) BUILD=$(PROFILED) CORE_FLAGS='-tags profile -pgo=off'
	cd $(PROFILED) && rm -f ./*.pprof && for program in speed everyday chapters; do \
		bin/mpicc -O2 $(CURDIR)/bench/$$program.c -o $$program || exit; \
		for round in 1 2 3; do bin/mpirun -n 2 --mca fiber off ./$$program >/dev/null || exit; done; \
	done
	$(GO) tool pprof -proto -symbolize=none $(PROFILED)/*.pprof >abi/core/default.pgo
	rm -rf $(PROFILED)

generate:
	$(GO) generate ./...

lint:
	$(GO) vet -tags install ./...
	golangci-lint run --build-tags install ./...
	cd tools && $(GO) vet ./... && golangci-lint run ./...

# $(BUILD) may hold other things than ours.
clean:
	rm -rf $(PRODUCTS) $(OBJ) $(foreach p,speed everyday,$(addprefix $(BUILD)/$(p)-[0-9]*.,md svg png))
	rmdir $(sort $(dir $(MANUALS))) $(addprefix $(SHARE)/,man bash-completion zsh doc/highball doc) $(SHARE) 2>/dev/null || true
	rmdir $(LIB)/highball/*/ $(LIB)/pkgconfig $(LIB)/highball $(LIB) $(BIN) $(BUILD)/include $(BUILD) 2>/dev/null || true
