# libkarst-local with every other library linked in and hidden, since engines bring their own zstd,
# zlib, libpng and SQLite. docs/local.md describes the result.

PLATFORMS ?= linux windows
ifneq ($(filter-out linux windows,$(PLATFORMS)),)
$(error PLATFORMS takes linux and windows, not $(filter-out linux windows,$(PLATFORMS)))
endif
# for_platforms LINUX,WINDOWS gives those of its arguments that PLATFORMS asks for.
for_platforms = $(if $(filter linux,$(PLATFORMS)),$(1)) $(if $(filter windows,$(PLATFORMS)),$(2))

NATIVE := $(BUILD)/native
NATIVE_GROUPS := build $(call for_platforms,native,mingw)
NOTICES := $(NATIVE)/THIRD-PARTY-NOTICES.txt
NATIVE_OBJECTS := $(LOCAL) $(RUNTIME) $(CLIENT) $(WIRE) $(CORE)
LINUX_ARCHIVES := build/unpacked/linux-x64
WINDOWS_ARCHIVES := build/unpacked/win-x64
MINGW := x86_64-w64-mingw32

.PHONY: native always

native: ## Build libkarst-local with all that it needs inside, in build/native; PLATFORMS=linux
	@deploy/setup.sh $(NATIVE_GROUPS)
	@$(MAKE) -s $(PARALLEL) $(NOTICES) \
		$(call for_platforms,$(NATIVE)/linux-x64/libkarst-local.so,$(NATIVE)/win-x64/karst-local.dll)

build/unpacked/%-x64/finished: deploy/static_libraries.sh
	@deploy/setup.sh $(if $(filter win,$*),mingw,native)
	@$< $*-x64 $(@D)

# It is gathered each time, because packages change unseen, but replaced only if it differs.
$(NOTICES): always
	@mkdir -p $(@D)
	@deploy/notices.sh libzstd-dev libsodium-dev libprotobuf-c-dev libyaml-dev libjansson-dev \
		libuv1-dev libsqlite3-dev libpng-dev zlib1g-dev mingw-w64-common > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# Linux. link_linux PATTERN links the prerequisites, and exports the visible names that match.

link_linux = echo '{ global: $(1); local: *; };' > $(BUILD)/obj/$(@F).exports && \
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -s -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	-Wl,-soname,$(@F),--version-script,$(BUILD)/obj/$(@F).exports,-Bsymbolic,--gc-sections \
	-Wl,-z,defs,-z,relro,-z,now -L$(LINUX_ARCHIVES)/lib -Wl,-Bstatic -luv -ljansson -lpng -lz \
	-lzstd -lsodium -lprotobuf-c -lyaml -lsqlite3 -Wl,-Bdynamic -pthread -lm

$(NATIVE)/linux-x64/libkarst-local.so: $(NATIVE_OBJECTS) $(LINUX_ARCHIVES)/finished
	@mkdir -p $(@D)
	$(call link_linux,karst_*)

# Windows. The definitions are those of client-lib/CMakeLists.txt.

windows_objects = $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/win-x64/%,$(1))
compile_windows = $(MINGW)-gcc -std=c11 $(WARNINGS) -O2 -Wa,-muse-unaligned-vector-move -I. \
	-I$(BUILD)/gen -Icore -Iclient-lib -Iclient-lib/local -isystem $(WINDOWS_ARCHIVES)/include \
	-DNDEBUG -D_WIN32_WINNT=0x0A00 -D__USE_MINGW_ANSI_STDIO=1 -D_POSIX_THREAD_SAFE_FUNCTIONS \
	-DSODIUM_STATIC -DYAML_DECLARE_STATIC '-DKARST_API=__declspec(dllexport)' -MMD -MP -c -o $@ $<
link_windows = $(MINGW)-gcc -shared -static -s -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	-Wl,--no-insert-timestamp,--disable-auto-image-base,--gc-sections -L$(WINDOWS_ARCHIVES)/lib \
	-luv -ljansson -lpng -lz -lzstd -lsodium -lprotobuf-c -lyaml -lsqlite3 \
	-lws2_32 -ladvapi32 -liphlpapi -lpsapi -luserenv

# MinGW's own isnan and isfinite set off the warning that is silenced here.
$(BUILD)/obj/win-x64/%.o: %.c deploy/native.mk $(WINDOWS_ARCHIVES)/finished | $(GENERATED)
	@mkdir -p $(@D)
	$(compile_windows) $(if $(filter core/%,$*),$(CORE_CFLAGS),-Wno-float-conversion) $(OWN_CFLAGS)

$(BUILD)/obj/win-x64/proto/karst.pb-c.o: $(BUILD)/gen/proto/karst.pb-c.c deploy/native.mk \
		$(WINDOWS_ARCHIVES)/finished
	@mkdir -p $(@D)
	$(compile_windows) -w

$(NATIVE)/win-x64/karst-local.dll: $(call windows_objects,$(NATIVE_OBJECTS))
	@mkdir -p $(@D)
	$(link_windows)
