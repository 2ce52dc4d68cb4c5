-- For wrk: asks in turn for the paths given after `--`, and prints totals for servers.py.
-- To a path that ends in /edits it posts a dig, each time on fresh ground.
local paths, requests, at, round = {}, {}, 0, 0

function init(given)
    paths = given
    for i, path in ipairs(paths) do
        requests[i] = not path:find("/edits$")
            and wrk.format("GET", path, { ["Accept-Encoding"] = "zstd" })
    end
end

local function dig(path)
    local x, y, z = math.floor(round / 256), math.floor(round / 16) % 16, round % 16 - 8
    return wrk.format("POST", path, {}, string.format(
        "{id: dig-%d, strokes: [{op: dig, radius: 4, center: [%d, %d, %d]}]}",
        round, 16 * x, 16 * y, 16 * z))
end

function request()
    at = at % #requests + 1
    round = at == 1 and round + 1 or round
    return requests[at] or dig(paths[at])
end

function done(summary)
    local e = summary.errors
    io.write(string.format("%d %d %.6f %d\n", summary.requests, summary.bytes,
        summary.duration / 1e6, e.connect + e.read + e.write + e.status + e.timeout))
end
