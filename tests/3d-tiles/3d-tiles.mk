# The browser tests of docs/3d-tiles.md. Their clients are large, so `make test` leaves them out.

TILESET_CLIENTS := tests/3d-tiles/node_modules/.package-lock.json

.PHONY: test-3d-tiles

$(TILESET_CLIENTS): tests/3d-tiles/package-lock.json
	cd tests/3d-tiles && npm ci --ignore-scripts --no-audit --no-fund

test-3d-tiles: ## Set up, build and draw 3D Tiles in Chromium, with three.js and CesiumJS
	@deploy/setup.sh build web test
	@$(MAKE) -s $(PARALLEL) $(BUILD)/karstd $(BUILD)/karst $(TILESET_CLIENTS)
	KARST_BUILD="$(abspath $(BUILD))" node --test tests/3d-tiles/clients.test.js
