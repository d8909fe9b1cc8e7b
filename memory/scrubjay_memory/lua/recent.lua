-- A thread's summary, if nothing behind it has been forgotten, and then its last messages.
-- The window's start moves in strides, so prompts keep their prefix.
local scope, most, stride = ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local thread, summary_key = key('thread', scope .. '/' .. ARGV[3]), key('summary', scope .. '/' .. ARGV[3])
local corrections = tonumber(call('HGET', prefix .. 'corrections', scope) or 0)

local summary = call('GET', summary_key)
if summary then
  local fields = cjson.decode(summary)
  local stale = fields.corrections ~= corrections
  for _, ref in ipairs(fields.repeats) do stale = stale or call('HEXISTS', prefix .. 'gone', ref) == 1 end
  if stale then summary = false end
end

local found = {corrections, summary or ''}
local start = math.max(0, math.ceil((call('LLEN', thread) - most) / stride) * stride)
for _, id in ipairs(call('LRANGE', thread, start, -1)) do
  found[#found + 1] = find_message(scope, id) or nil
end
return found
