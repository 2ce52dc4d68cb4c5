-- For wrk: asks in turn for the paths given after `--`, and prints totals for servers.py.
local requests, at = {}, 0

function init(paths)
    for i, path in ipairs(paths) do
        requests[i] = wrk.format("GET", path, { ["Accept-Encoding"] = "zstd" })
    end
end

function request()
    at = at % #requests + 1
    return requests[at]
end

function done(summary)
    local e = summary.errors
    io.write(string.format("%d %d %.6f %d\n", summary.requests, summary.bytes,
        summary.duration / 1e6, e.connect + e.read + e.write + e.status + e.timeout))
end
