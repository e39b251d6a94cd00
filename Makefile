# `make` builds build/lapwing and build/lapwingd. `make help` lists the other targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
# CI makes warnings errors. A user's newer compiler may know more of them, and must still build.
WERROR ?=
PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' deploy/packages.sh
# For the targets that set up a machine and then build, unless make was given -j itself.
JOBS = --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
# Scenarios mostly wait, so there are more of them at once than cores.
PYTEST = LAPWING_BUILD=$(BUILD) pytest-3 -q -p no:cacheprovider \
	$(if $(ONLY),-k '$(ONLY)',-n $$((2 * $$(nproc))))

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK = $(CC) $(CFLAGS) -pthread -Wl,--as-needed $(LDFLAGS)

CORE_LIBS := -lcsv -lyajl -lyaml -lxxhash -lm
PARSER_LIBS := -larchive -lpcre2-8
PROTO_LIBS := -lprotobuf-c -lzstd -lnng -lmbedcrypto
SERVER_LIBS := -lcurl -lsqlite3 -lpq -levent_extra -levent_core -levent_pthreads -lmbedx509
# For tests and benchmarks. The linker drops those that one does not use.
LIBS = $(SERVER_LIBS) $(PARSER_LIBS) $(PROTO_LIBS) $(CORE_LIBS)

sources = $(sort $(wildcard $(foreach dir,$(1),$(dir)/*.c $(dir)/*/*.c $(dir)/*/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))

LAYERS := client server parsers store proto core
PROGRAMS := $(BUILD)/lapwing $(BUILD)/lapwingd
GENERATED := $(BUILD)/generated/proto/lapwing.pb-c
SHIPPED_RULES := $(sort $(wildcard parsers/rules/shipped/*.yaml))
SHIPPED_FORMATS := $(BUILD)/generated/shipped_formats.h
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
BENCHMARKS := $(addprefix $(BUILD)/bench/,agent_bare analysis detect)
FUZZERS := $(BUILD)/fuzzer $(BUILD)/prepare

.PHONY: all help packages install uninstall deb dist demo test test-integration unit scenarios sanitize
.PHONY: fuzz lint tidy format clean bench-analysis
.PHONY: bench bench-server bench-detect bench-agent
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 18

packages: ## install the Debian packages that the build needs
	@$(PACKAGES) install build

$(BUILD)/packages.ok: deploy/packages.sh
	@$(PACKAGES) check build
	@mkdir -p $(BUILD)/generated && touch $@

$(GENERATED).c $(GENERATED).h &: proto/lapwing.proto | $(BUILD)/packages.ok
	protoc-c --c_out=$(BUILD)/generated $<

$(GENERATED).o: $(GENERATED).c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

# The folder changes when a file is taken out of it.
$(SHIPPED_FORMATS): parsers/rules/shipped.awk parsers/rules/shipped/. $(SHIPPED_RULES) \
		| $(BUILD)/packages.ok
	awk -f $< $(SHIPPED_RULES) >$@

$(BUILD)/obj/%.o: %.c | $(GENERATED).h
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# The compiler lists neither generated headers nor embedded files as dependencies.
$(call objects,client server proto tests): $(GENERATED).h
$(BUILD)/obj/server/http/api.o: server/http/openapi.json
$(BUILD)/obj/server/web/view.o: $(wildcard server/web/templates/*)
$(BUILD)/obj/server/web/assets.o: $(wildcard server/web/assets/*)
$(BUILD)/obj/parsers/rules/shipped.o $(BUILD)/obj/parsers/formats.o: $(SHIPPED_FORMATS)
$(BUILD)/obj/store/migrate.o: $(wildcard store/migrations/*.sql)
$(BUILD)/obj/core/html/html.o $(BUILD)/obj/core/html/timeline.o: $(wildcard core/html/web/*)

AGENT_OBJECTS := $(call objects,client parsers proto core) $(GENERATED).o
$(BUILD)/lapwing: $(AGENT_OBJECTS)
$(BUILD)/lapwing: LIBS = $(PARSER_LIBS) $(PROTO_LIBS) $(CORE_LIBS)
$(BUILD)/lapwingd: $(call objects,server store proto core) $(GENERATED).o
$(BUILD)/lapwingd: LIBS = $(SERVER_LIBS) $(PROTO_LIBS) $(CORE_LIBS)

$(PROGRAMS) $(UNIT_TESTS) $(BENCHMARKS) $(FUZZERS):
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

install: $(PROGRAMS) ## install under PREFIX (/usr/local), below DESTDIR if it is set
uninstall: ## remove what `make install` installed
install uninstall:
	BUILD='$(BUILD)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' deploy/install.sh $@ lapwing lapwingd

deb: ## install what is missing, and make hardened Debian packages in build/deb
	@$(PACKAGES) install build deb
	@flags=$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=cmdline) && \
		eval "set -- $$flags" && $(MAKE) -s $(JOBS) BUILD=$(BUILD)/hardened "$$@" all
	@rm -rf $(BUILD)/deb
	deploy/deb.sh $(BUILD)/hardened $(BUILD)/deb

# The libraries, and those that they need in turn. Each is named as by -l.
DIST_LIBS := archive pcre2-8 protobuf-c nng mbedtls mbedx509 mbedcrypto csv yajl_s yaml xxhash \
	zstd lzma bz2 z nettle

$(BUILD)/dist/lapwing: $(AGENT_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -s -static-libgcc -Wl,-z,relro,-z,now $^ -Wl,-Bstatic $(DIST_LIBS:%=-l%) -Wl,-Bdynamic -lm -o $@

dist: ## install what is missing, and make the agent as one file in build/dist
	@$(PACKAGES) install build dist
	@$(MAKE) -s $(JOBS) $(BUILD)/dist/lapwing
	CC='$(CC)' deploy/dist.sh $(BUILD)/dist $(DIST_LIBS)

demo: packages ## install what is missing, build, and show a diff, an alert and the report; KEEP=1 stays up
	@$(MAKE) -s $(JOBS) all
	@docs/examples/demo.sh $(BUILD) $(if $(KEEP),keep)

test: ## install what is missing, build, and run the unit tests and scenarios
	@$(PACKAGES) install build test
	@$(MAKE) -s $(JOBS) $(PROGRAMS) $(UNIT_TESTS)
	@$(MAKE) --no-print-directory -j1 unit scenarios

# Unit tests take what they need from every layer, and bring their own main.
$(BUILD)/everything.a: $(filter-out %/main.o,$(call objects,$(LAYERS) tests/support docs)) \
		$(GENERATED).o
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): LIBS += -lcmocka
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/everything.a

$(BUILD)/bench/analysis: $(BUILD)/obj/tests/bench/analysis.o $(call objects,core)

bench-analysis: $(BUILD)/bench/analysis ## time the analysis of 10,000 and 100,000 steps
	@$<

$(BUILD)/bench/agent_bare: $(BUILD)/obj/tests/bench/agent_bare.o

bench-agent: ## install what is missing, and time the agent on 800 MB of generated logs
	@$(PACKAGES) install build bench
	@$(MAKE) -s $(JOBS) $(BUILD)/lapwing $(BUILD)/bench/agent_bare
	@python3 -B tests/bench/agent.py $(BUILD)

unit: $(UNIT_TESTS) ## run the cmocka tests
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

test-integration: ## install heavier programs, and run the tests that need them
	@$(PACKAGES) install build test integration
	@$(MAKE) -s $(JOBS) $(PROGRAMS) $(UNIT_TESTS)
	@$(MAKE) -s dist
	$(PYTEST) tests/integration

scenarios: $(PROGRAMS) ## run the real binaries; ONLY=WORD picks tests by name
	$(PYTEST) tests/scenarios

$(BUILD)/bench/detect: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/bench/detect*.c)) \
		$(call objects,core) $(BUILD)/obj/parsers/input/csv.o

bench-detect: $(BUILD)/bench/detect ## score the detector; SEEDS=N and FIRST_SEED=N pick the histories
	@$< $(or $(SEEDS),1000) $(or $(FIRST_SEED),10000)

bench-server: ## measure the server beside its references
	@$(PACKAGES) install build test integration
	@$(MAKE) -s $(JOBS) $(PROGRAMS)
	@LAPWING_BUILD=$(BUILD) /usr/bin/python3 -B tests/bench/server.py

bench: ## bench-agent, then bench-server
	@$(MAKE) --no-print-directory -j1 bench-agent bench-server

SANITIZE := -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

sanitize: ## the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' test

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60

$(BUILD)/fuzzer: LDFLAGS += -fsanitize=fuzzer
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/everything.a

fuzz: ## run each fuzz target for FUZZ_SECONDS (60); ONLY=NAME picks one
	@$(PACKAGES) install build fuzz
	@$(MAKE) -s $(JOBS) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' \
		CFLAGS='$(SANITIZE) -O1 -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer $(BUILD)/fuzz/prepare
	@tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(ONLY)

C_FILES = $(call sources,$(LAYERS) tests docs)
H_FILES = $(wildcard $(foreach dir,$(LAYERS) tests,$(dir)/*.h $(dir)/*/*.h $(dir)/*/*/*.h))

# How far the analyser explores each function. Its default, 225000, more than doubles the time.
ANALYZER_NODES ?= 75000
ANALYZER = -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

# The object stands in for the headers that the file includes.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) $(ANALYZER) >$@ 2>&1 || { cat $@; exit 1; }

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(C_FILES))

lint: ## install what is missing, and run the formatter's check and the linters
	@$(PACKAGES) install build test lint
	@clang-format --dry-run --Werror $(C_FILES) $(H_FILES)
	@python3 -B tests/lint/layers.py $(filter $(addsuffix /%,$(LAYERS)),$(C_FILES) $(H_FILES))
	shellcheck .ci/run $(wildcard deploy/*.sh deploy/*/*.sh docs/examples/*.sh tests/*/*.sh)
	sed '1,/^    - |$$/d' deploy/gitlab/lapwing.yml | shellcheck --shell=sh -
	flake8 tests
	NODE_PATH=/usr/share/nodejs eslint --format unix core/html/web
	$(MAKE) -s $(JOBS) -k tidy

format: ## rewrite the C sources in the project's layout
	@clang-format -i $(C_FILES) $(H_FILES)

clean: ## remove everything that was built
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
