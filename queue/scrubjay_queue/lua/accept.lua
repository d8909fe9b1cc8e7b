local conversation, id, entry = ARGV[3], ARGV[4], ARGV[5]
local remember, backlog, spread = ARGV[6], tonumber(ARGV[7]), tonumber(ARGV[8])
if not call('SET', prefix .. 'seen:' .. id, 1, 'NX', 'EX', remember) then return 'duplicate' end

local over, lane
local list = cjson.decode(entry).lane == 'background' and 'later:' or 'inbox:'
if call('LLEN', prefix .. list .. conversation) >= backlog then over = conversation end

-- Then pairs of a source and its entries a minute. The first one over its rate takes the blame
-- and spares the rest, so one person cannot use up a channel's allowance.
for i = 9, #ARGV, 2 do
  if over then break end
  local key = prefix .. 'rate:' .. ARGV[i]
  local count = call('HINCRBY', key, '', 1)
  if count == 1 then call('EXPIRE', key, 60) end
  if count > tonumber(ARGV[i + 1]) then over = ARGV[i] end
  if call('HEXISTS', key, conversation) == 0 then
    if call('HLEN', key) > spread then lane = 'background' else call('HSET', key, conversation, 1) end
  end
end

if not over then
  append(conversation, entry, lane)
  return 'accepted'
end
if call('SET', prefix .. 'told:' .. over, 1, 'NX', 'EX', 60) then
  local notice = cjson.decode(entry)
  notice.refused, notice.interrupts = true, false
  append(conversation, cjson.encode(notice))
end
return 'refused'
