# The .NET package, around the libraries of deploy/native.mk.

NUPKG = $(BUILD)/dist/Karst.$(VERSION).nupkg

.PHONY: dotnet test-dotnet

dotnet: native ## Write the .NET package to build/dist; PLATFORMS=linux
	@deploy/setup.sh dotnet
	@rm -f $(NUPKG)
	@client-lib/dotnet/dotnet.sh pack client-lib/dotnet -v quiet -o $(BUILD)/dist \
		--artifacts-path $(BUILD)/dotnet -p:Version=$(VERSION) \
		-p:KarstNative="$(abspath $(NATIVE))" -p:KarstPlatforms='$(PLATFORMS)'
	@echo "Wrote $(NUPKG)"

test-dotnet: dotnet ## Install that package in fresh projects, and run them on .NET and Mono
	@deploy/setup.sh test mono
	@$(MAKE) -s $(PARALLEL) $(BUILD)/karstd $(BUILD)/karst $(BUILD)/gen/python/karst_pb2.py
	KARST_BUILD="$(abspath $(BUILD))" PLATFORMS='$(PLATFORMS)' $(PYTHON) -m pytest \
		tests/engines/test_dotnet.py $(PYTEST_ARGS)
