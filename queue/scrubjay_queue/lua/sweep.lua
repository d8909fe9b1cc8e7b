-- Serves a batch of passed deadlines, and returns how many.
local function serial(job) return tonumber(string.match(job, '%d+$')) end

local function fire(name)
  local conversation, entry, remember = unpack(cjson.decode(call('HGET', prefix .. 'timers', name)))
  call('HDEL', prefix .. 'timers', name)
  call('ZREM', prefix .. 'due', 't:' .. name)
  if call('SET', prefix .. 'seen:' .. cjson.decode(entry).id, 1, 'NX', 'EX', remember) then
    append(conversation, entry)
  end
end

local function revive(conversation)
  local state = prefix .. 'state:' .. conversation
  local token, job, lane, turn = unpack(call('HMGET', state, 'token', 'job', 'lane', 'turn'))
  if token then
    call('HDEL', state, 'token', 'worker')
    call('HSET', prefix .. 'turn:' .. turn, 'crashed', 1)
  elseif job then
    -- Jobs leave a queue in the order of their serials, so its head tells whether ours still waits.
    local head = call('LINDEX', 'rq:queue:' .. queue_name(conversation, lane), 0)
    if head and serial(head) <= serial(job) then return due(conversation, lease) end
  end
  wake(conversation, lane)
end

local passed = call('ZRANGEBYSCORE', prefix .. 'due', '-inf', now, 'LIMIT', 0, ARGV[3])
for _, member in ipairs(passed) do
  (string.sub(member, 1, 1) == 't' and fire or revive)(string.sub(member, 3))
end
return #passed
