-- Runs ahead of every script. The keys, after the prefix:
--   inbox:C, later:C  entries that wait, from people and from background work
--   again:C           turns that come back from being set aside or parked
--   state:C           the lease or the pending rq job; absent while the conversation is idle
--   turn:ID           a turn's entries, tries and saved steps
--   due               deadlines: "c:C" for a lease or wake-up, "t:ID" for a timer
local prefix, lease = ARGV[1], tonumber(ARGV[2])
local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local urgency = {direct = 3, group = 2, background = 1}

local function due(conversation, delay)
  call('ZADD', prefix .. 'due', now + delay, 'c:' .. conversation)
end

-- A conversation's name starts with its route, so workers take only what they can answer.
local function queue_name(conversation, lane)
  return prefix .. string.match(conversation, '^[^:]*') .. ':' .. lane
end

local function drop_job(state)
  local job = call('HGET', state, 'job')
  if job then
    call('DEL', 'rq:job:' .. job)
    call('HDEL', state, 'job')
  end
end

-- For a job's id, where rq allows no other signs. worker.py reads it back.
local function escaped(name)
  return (string.gsub(name, '[^0-9A-Za-z]', function(c) return string.format('_%02x', c:byte()) end))
end

-- Writes the rq job here, so that an entry and its wake-up commit together.
local function wake(conversation, lane)
  local state, queue = prefix .. 'state:' .. conversation, queue_name(conversation, lane)
  local job = string.gsub(prefix, '%W', '-') .. escaped(conversation) .. '-' .. call('INCR', prefix .. 'serial')
  drop_job(state)
  call('HSET', 'rq:job:' .. job, 'origin', queue, 'status', 'queued', 'data', '["turn",null,[],{}]')
  call('RPUSH', 'rq:queue:' .. queue, job)
  call('HSET', state, 'job', job, 'lane', lane)
  due(conversation, lease)
end

local function append(conversation, entry, lane)
  local state, fields = prefix .. 'state:' .. conversation, cjson.decode(entry)
  call('RPUSH', prefix .. (fields.lane == 'background' and 'later:' or 'inbox:') .. conversation, entry)
  local token, worker, job, waiting, turn =
    unpack(call('HMGET', state, 'token', 'worker', 'job', 'lane', 'turn'))
  local signals = fields.interrupts and call('HINCRBY', state, 'signals', 1)
  lane = lane or fields.lane
  if token then
    if signals then call('PUBLISH', prefix .. 'interrupt:' .. worker, token .. ' ' .. signals) end
  elseif job then
    if urgency[lane] > urgency[waiting] then wake(conversation, lane) end
  elseif signals or not turn then -- a turn that is backing off wakes early only when interrupted
    wake(conversation, lane)
  end
end

local function drain(list)
  local entries = call('LRANGE', list, 0, -1)
  call('DEL', list)
  return '[' .. table.concat(entries, ',') .. ']'
end

-- The fence. Returns the turn's key and renews the lease, or nil for a stale token.
local function held(conversation, token)
  local holder, turn = unpack(call('HMGET', prefix .. 'state:' .. conversation, 'token', 'turn'))
  if holder ~= token then return nil end
  -- Redis lets a script that has deleted go on when it is full, so a turn can save what it did.
  call('DEL', prefix .. 'room')
  due(conversation, lease)
  return prefix .. 'turn:' .. turn, turn
end

-- Frees a conversation of its turn, and wakes it if more waits.
local function move_on(conversation)
  call('DEL', prefix .. 'state:' .. conversation)
  local waiting = call('LINDEX', prefix .. 'inbox:' .. conversation, -1)
  if waiting then
    wake(conversation, cjson.decode(waiting).lane)
  elseif call('EXISTS', prefix .. 'again:' .. conversation) == 1 then
    wake(conversation, 'group')
  elseif call('EXISTS', prefix .. 'later:' .. conversation) == 1 then
    wake(conversation, 'background')
  else
    call('ZREM', prefix .. 'due', 'c:' .. conversation)
  end
end

-- Returns a turn that was set aside or parked to its conversation.
local function send_back(shelf, id)
  local record = call('HGET', prefix .. shelf, id)
  if not record then return false end
  local conversation = cjson.decode(record).conversation
  call('HDEL', prefix .. shelf, id)
  call('HSET', prefix .. 'turn:' .. id, 'tries', 0)
  call('HINCRBY', prefix .. 'turn:' .. id, 'round', 1)
  call('RPUSH', prefix .. 'again:' .. conversation, id)
  if call('EXISTS', prefix .. 'state:' .. conversation) == 0 then wake(conversation, 'group') end
  return true
end

