# `make` builds the C parts into $(BUILD). README.md lists the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wformat=2 -Wundef
KARST_CFLAGS := -std=c11 $(WARNINGS) -fPIC -fvisibility=hidden -I. -I$(BUILD)/gen -MMD -MP
WIRE_PACKAGES := libprotobuf-c libzstd libsodium
TOOL_PACKAGES := $(WIRE_PACKAGES) yaml-0.1 jansson
SERVER_PACKAGES := $(TOOL_PACKAGES) libuv sqlite3 libwebsockets
libs = $(shell pkg-config --libs $(1)) -lm -pthread
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

CORE_SOURCES := $(filter-out core/mesh/make_cases.c,$(wildcard core/*.c core/*/*.c))
CORE := $(call objects,$(CORE_SOURCES))
WIRE := $(call objects,$(wildcard proto/*.c)) $(BUILD)/obj/proto/karst.pb-c.o
TOOLS := $(call objects,$(wildcard proto/*/*.c))
CLIENT := $(call objects,$(wildcard client-lib/*.c))
CLI := $(call objects,$(wildcard client-lib/cli/*.c))
SERVER := $(call objects,$(wildcard server/*.c server/*/*.c))
TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/karstd $(BUILD)/karst $(BUILD)/libkarst.a $(BUILD)/libkarst.so

clean:
	rm -rf $(BUILD)

# Generated code.

$(BUILD)/gen/proto/karst.pb-c.c $(BUILD)/gen/proto/karst.pb-c.h &: proto/karst.proto
	@mkdir -p $(BUILD)/gen
	protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/gen/cube_cases.h: core/mesh/make_cases.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(WARNINGS) -O1 -o $(BUILD)/make_cases $<
	$(BUILD)/make_cases > $@

$(BUILD)/gen/fingerprint.h: $(sort $(wildcard core/*.[ch] core/*/*.[ch] proto/product*.[ch] proto/buffers.[ch] proto/export/*.[ch]))
	@mkdir -p $(@D)
	@echo "#define KARST_FINGERPRINT UINT64_C(0x$$(cat $^ | sha256sum | cut -c1-16))" > $@

# The folder is a prerequisite so that removing a preset counts as a change.
$(BUILD)/gen/presets.inc: proto/layout/embed_presets.sh $(sort $(wildcard proto/presets/*.yaml)) proto/presets
	@mkdir -p $(@D)
	$< $(filter %.yaml,$^) > $@

$(BUILD)/obj/core/mesh/lattice.o: $(BUILD)/gen/cube_cases.h
$(BUILD)/obj/proto/layout/presets.o: $(BUILD)/gen/presets.inc
$(BUILD)/obj/proto/product_predictor.o: override CFLAGS += -O3
$(BUILD)/obj/core/about.o: $(BUILD)/gen/fingerprint.h

# Objects. The core needs no system header, and leans on the vectoriser.

$(BUILD)/obj/core/%.o: core/%.c
	@mkdir -p $(@D)
	$(CC) $(KARST_CFLAGS) $(CPPFLAGS) $(CFLAGS) -O3 -fno-math-errno -c -o $@ $<

$(BUILD)/obj/proto/karst.pb-c.o: $(BUILD)/gen/proto/karst.pb-c.c
	@mkdir -p $(@D)
	$(CC) $(KARST_CFLAGS) $(CPPFLAGS) $(CFLAGS) -w -c -o $@ $<

$(BUILD)/obj/%.o: %.c | $(BUILD)/gen/proto/karst.pb-c.h
	@mkdir -p $(@D)
	$(CC) $(KARST_CFLAGS) -D_POSIX_C_SOURCE=200809L $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Libraries and programs.

$(BUILD)/libkarst-core.a: $(CORE)
$(BUILD)/libkarst.a: $(CLIENT) $(WIRE) $(CORE)
$(BUILD)/obj/shared.a: $(TOOLS) $(CLIENT) $(WIRE) $(CORE)
$(BUILD)/obj/test-support.a: $(TEST_SUPPORT) $(filter-out %/main.o,$(SERVER))
$(BUILD)/%.a:
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/libkarst.so: $(CLIENT) $(WIRE) $(CORE)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libs,$(WIRE_PACKAGES))

$(BUILD)/karstd: $(SERVER) $(BUILD)/obj/shared.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libs,$(SERVER_PACKAGES))

$(BUILD)/karst: $(CLI) $(BUILD)/obj/shared.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libs,$(TOOL_PACKAGES))

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/obj/test-support.a $(BUILD)/obj/shared.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libs,$(SERVER_PACKAGES) cmocka)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
