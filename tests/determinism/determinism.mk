# The same bits on every target. docs/determinism.md explains the matrix.

.PHONY: determinism determinism-ci

determinism: GROUPS := cross matrix
determinism-ci: GROUPS := cross
determinism: ## Build the core for every target, run the corpus and print the matrix
determinism-ci: ## The same for gcc, clang, aarch64 and wasm32 alone
determinism determinism-ci:
	@deploy/setup.sh build web $(GROUPS)
	@$(MAKE) -s $(PARALLEL) all amalgam
	@$(PYTHON) tests/determinism/matrix.py $(BUILD) $(if $(filter %-ci,$@),ci,$(ONLY))
