-- For the conversations given: who runs their turns, and as {lane, entries, age} what waits in them.
local remember, running, waiting = tonumber(ARGV[3]) * 1000, {}, {}

-- An entry has no time of its own, but the key that keeps its duplicates out has been running down.
local function age(entry)
  local left = call('PTTL', prefix .. 'seen:' .. entry.id)
  return remember - math.max(left, 0)
end

for i = 4, #ARGV do
  local conversation, found = ARGV[i], {}
  local worker, lane, turn = unpack(call('HMGET', prefix .. 'state:' .. conversation, 'worker', 'lane', 'turn'))
  if worker then
    running[#running + 1] = worker
  elseif turn then -- between tries; its id starts with the time of the first
    found[1] = {lane, 1, now - tonumber(string.match(turn, '^%d+'))}
  end
  for _, list in ipairs({'inbox:', 'later:', 'again:'}) do
    local key = prefix .. list .. conversation
    local head = call('LINDEX', key, 0)
    if head and list == 'again:' then
      found[#found + 1] = {'group', call('LLEN', key), 0}
    elseif head then
      local entry = cjson.decode(head)
      found[#found + 1] = {entry.lane, call('LLEN', key), age(entry)}
    end
  end
  waiting[#waiting + 1] = found
end
return {running, waiting}
