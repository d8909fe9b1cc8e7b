-- Runs ahead of every script. Each is safe to run twice, because the client retries.
-- Beside its keys, a copy has `open` while it is whole, and `expiries` for their own deadlines.
local live, copy, call = ARGV[1], ARGV[2], redis.call

-- Hosted servers may forbid KEYS.
local function names(prefix, pattern)
  local found, seen, cursor = {}, {}, '0'
  repeat
    local page = call('SCAN', cursor, 'MATCH', prefix .. pattern, 'COUNT', 5000)
    cursor = page[1]
    for _, key in ipairs(page[2]) do
      if not seen[key] then seen[key], found[#found + 1] = true, string.sub(key, #prefix + 1) end
    end
  until cursor == '0'
  return found
end

