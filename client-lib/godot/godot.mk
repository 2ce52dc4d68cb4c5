# The Godot add-on and its demo, as zips. The libraries are linked as deploy/native.mk links its own.

GODOT ?= build/unpacked/godot/godot
GODOT_HEADER := $(BUILD)/gen/godot/gdextension_interface.h
GODOT_SOURCES := $(sort $(wildcard client-lib/godot/src/*.c))
GODOT_OBJECTS := $(call objects,$(GODOT_SOURCES))
GODOT_LINUX := $(BUILD)/godot/libkarst_godot.linux.x86_64.so
GODOT_WINDOWS := $(BUILD)/godot/karst_godot.windows.x86_64.dll
GODOT_LIBRARIES := $(call for_platforms,$(GODOT_LINUX),$(GODOT_WINDOWS))
GODOT_ADDON := addons/karst=client-lib/godot/addons/karst addons/karst/$(notdir $(NOTICES))=$(NOTICES) \
	$(foreach file,$(GODOT_LIBRARIES),addons/karst/bin/$(notdir $(file))=$(file))

.PHONY: godot test-godot

godot: ## Write the Godot add-on and its demo as zips, to build/dist; PLATFORMS=linux
	@deploy/setup.sh $(NATIVE_GROUPS) godot
	@$(MAKE) -s $(PARALLEL) $(GODOT_LIBRARIES) $(NOTICES)
	@$(PYTHON) deploy/make_zip.py $(BUILD)/dist/karst-godot-$(VERSION).zip $(GODOT_ADDON)
	@$(PYTHON) deploy/make_zip.py $(BUILD)/dist/karst-godot-demo-$(VERSION).zip \
		.=client-lib/godot/demo $(GODOT_ADDON)

test-godot: godot ## Unpack those zips into fresh projects, and play them in the engine
	@deploy/setup.sh test
	@$(MAKE) -s $(PARALLEL) $(BUILD)/karstd $(BUILD)/karst $(BUILD)/gen/python/karst_pb2.py
	KARST_BUILD="$(abspath $(BUILD))" $(PYTHON) -m pytest -n $(JOBS) tests/engines/test_godot.py \
		$(PYTEST_ARGS)

# The engine writes its header into the current folder.
$(GODOT_HEADER):
	@deploy/setup.sh godot
	@mkdir -p $(@D)
	cd $(@D) && "$(if $(findstring /,$(GODOT)),$(abspath $(GODOT)),$(GODOT))" --headless --quiet \
		--dump-gdextension-interface
	@test -s $@

GODOT_USERS := $(GODOT_OBJECTS) $(call windows_objects,$(GODOT_OBJECTS)) $(GODOT_SOURCES:%=lint/%)
$(GODOT_USERS): $(GODOT_HEADER)
$(GODOT_USERS): private HOSTED_CFLAGS += -isystem $(dir $(GODOT_HEADER))
$(GODOT_USERS): private OWN_CFLAGS := -isystem $(dir $(GODOT_HEADER))

$(GODOT_LINUX): $(GODOT_OBJECTS) $(NATIVE_OBJECTS) $(LINUX_ARCHIVES)/finished
	@mkdir -p $(@D)
	$(call link_linux,karst_godot_init) -Wl,--require-defined=karst_godot_init

# An object lists its exports in the section that is removed here.
$(BUILD)/obj/win-x64/unexported.a: $(call windows_objects,$(NATIVE_OBJECTS))
	rm -f $@
	$(MINGW)-ar qcsD $@ $^
	$(MINGW)-objcopy -D --remove-section .drectve $@

$(GODOT_WINDOWS): $(call windows_objects,$(GODOT_OBJECTS)) $(BUILD)/obj/win-x64/unexported.a
	@mkdir -p $(@D)
	$(link_windows) -Wl,--require-defined=karst_godot_init,--exclude-all-symbols
