# `make` builds build/lapwing and build/lapwingd. `make help` lists the other targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
# CI makes warnings errors. A user's newer compiler may know more of them, and must still build.
WERROR ?=
PACKAGES := deploy/packages.sh

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK = $(CC) $(CFLAGS) -pthread -Wl,--as-needed $(LDFLAGS)

CORE_LIBS := -lyajl -lyaml -lxxhash -lm
PARSER_LIBS := -lcsv
PROTO_LIBS := -lprotobuf-c -lzstd -lnng -lmbedcrypto
SERVER_LIBS := -lsqlite3 -levent_core -levent_pthreads

sources = $(sort $(wildcard $(foreach dir,$(1),$(dir)/*.c $(dir)/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))

LAYERS := client server parsers store proto core
PROGRAMS := $(BUILD)/lapwing
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

.PHONY: all help install test unit scenarios sanitize lint format clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 18

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/lapwing: $(call objects,client parsers proto core)
	$(LINK) $^ $(PARSER_LIBS) $(PROTO_LIBS) $(CORE_LIBS) -o $@

# Unit tests take what they need from every layer, and bring their own main.
$(BUILD)/everything.a: $(filter-out %/main.o,$(call objects,$(LAYERS) tests/support))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/everything.a
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka $(SERVER_LIBS) $(PARSER_LIBS) $(PROTO_LIBS) $(CORE_LIBS) -o $@

unit: $(UNIT_TESTS) ## run the cmocka tests
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

scenarios: $(PROGRAMS) ## run the real binaries; ONLY=WORD picks tests by name
	LAPWING_BUILD=$(BUILD) pytest-3 -q -p no:cacheprovider tests/scenarios $(if $(ONLY),-k '$(ONLY)')

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

sanitize: ## the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' unit scenarios

C_FILES = $(call sources,$(LAYERS) tests)
H_FILES = $(wildcard $(foreach dir,$(LAYERS) tests,$(dir)/*.h $(dir)/*/*.h))

# The object stands in for the headers that the file includes.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) >$@ 2>&1 || { cat $@; exit 1; }

format: ## rewrite the C sources in the project's layout
	clang-format -i $(C_FILES) $(H_FILES)

clean: ## remove everything that was built
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
