# `make lint` runs every check and reports all that fail. `make lint/server/log.c` checks one file.

SOURCE_FOLDERS := $(wildcard core base proto runtime server client-lib tools tests deploy)
sources = $(sort $(shell find $(SOURCE_FOLDERS) -name node_modules -prune -o -name '$(1)' -print))
FORMATTED := $(call sources,*.[ch]) $(call sources,*.cpp)
# Only `make bench` installs the headers that the peers' wrappers need.
C_CHECKS := $(addprefix lint/,$(filter-out tests/bench/peers/%,$(filter %.c,$(FORMATTED))))
OTHER_CHECKS := lint/format lint/includes lint/flake8 lint/mypy lint/shell lint/typescript
# All Python but the tests and their helpers.
TYPED = $(filter-out tests/%,$(call sources,*.py)) $(wildcard tests/bench/*.py tests/tools/*.py \
	tests/determinism/*.py) tests/engines/godot_project.py

.PHONY: lint format $(C_CHECKS) $(OTHER_CHECKS)

lint: ## Check format, clang-tidy, warnings of gcc and clang, Python, TypeScript and shell
	@deploy/setup.sh build web lint godot
	@$(MAKE) -s $(PARALLEL) --keep-going $(OTHER_CHECKS) $(C_CHECKS)
	@echo "lint found nothing"

format: ## Format the C, JavaScript and TypeScript sources in place
	@clang-format -i $(FORMATTED)
	@$(NPM_BIN)/prettier --log-level warn --write "**/*.{js,ts}"

lint_flags = $(KARST_CFLAGS) $(if $(filter core/%,$*),,$(HOSTED_CFLAGS)) -Werror
# A third of the default. The analyzer takes most of lint's time.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=75000

# gcc finds some faults only while it optimises.
$(C_CHECKS): lint/%: % | $(GENERATED)
	gcc $(lint_flags) -O2 $(if $(filter core/%,$*),$(CORE_CFLAGS)) -S -o /dev/null $<
	clang $(lint_flags) -fsyntax-only $<
	clang-tidy --quiet $< -- $(lint_flags) -fno-caret-diagnostics $(ANALYZER_BUDGET)

lint/format:
	clang-format --dry-run -Werror $(FORMATTED)

lint/includes:
	$(PYTHON) tests/tools/check_layers.py .

lint/flake8:
	$(PYTHON) -m flake8 $(call sources,*.py)

lint/mypy:
	$(PYTHON) -m mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(TYPED)

lint/shell:
	shellcheck .ci/run $(call sources,*.sh)

lint/typescript: $(JS)/dist/index.js
	$(NPM_BIN)/tsc -p tools/viewer
	$(NPM_BIN)/prettier --log-level warn --check "**/*.{js,ts}"
	$(NPM_BIN)/eslint --max-warnings 0 .
