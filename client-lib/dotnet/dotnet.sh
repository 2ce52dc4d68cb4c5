#!/bin/sh
# Runs the .NET SDK that DOTNET names, or the one on the PATH, or the one that deploy/setup.sh
# fetched. It sends no telemetry, looks for no updates, and leaves no build server running.
set -eu

unpacked=$(cd "$(dirname "$0")/../.." && pwd)/build/unpacked/dotnet/lib/dotnet
dotnet=$(command -v "${DOTNET:-dotnet}") || {
    dotnet=${DOTNET:-$unpacked/dotnet}
    # The programs that it builds find their runtime by this.
    export DOTNET_ROOT="$unpacked"
}
if [ ! -x "$dotnet" ]; then
    echo "$0: there is no .NET SDK at $dotnet: run 'deploy/setup.sh dotnet', or set DOTNET" >&2
    exit 1
fi

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
    DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_CLI_USE_MSBUILD_SERVER=0 \
    MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false NuGetAudit=false
# With the first, it needs no ICU. The others spare short runs from compiling hot code again.
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_TieredPGO=0 DOTNET_TC_CallCountThreshold=10000
exec "$dotnet" "$@"
