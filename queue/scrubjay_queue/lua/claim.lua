local conversation, token, worker, backoff = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])
local state = prefix .. 'state:' .. conversation

if not held(conversation, token) then
  if call('HEXISTS', state, 'job') == 0 then return nil end -- a doubled job
  call('SET', prefix .. 'room', 1, 'XX') -- writes nothing, but a full Redis refuses it
  drop_job(state)
  local id = call('HGET', state, 'turn') or call('LPOP', prefix .. 'again:' .. conversation)
  if not id then
    local entries = drain(prefix .. 'inbox:' .. conversation)
    -- Each piece of background work has a turn of its own, so none fails with another.
    if entries == '[]' then entries = '[' .. call('LPOP', prefix .. 'later:' .. conversation) .. ']' end
    id = now .. '-' .. call('INCR', prefix .. 'serial')
    call('HSET', prefix .. 'turn:' .. id, 'entries', entries)
    call('HDEL', state, 'signals', 'taken')
  end
  local turn = prefix .. 'turn:' .. id
  call('HSET', state, 'turn', id)

  -- Turns that went down together twice restart at scattered times, so that the one
  -- that kills its worker does not take the same neighbours with it each time.
  local tries = tonumber(call('HGET', turn, 'tries') or 0)
  if call('HDEL', turn, 'crashed') == 1 and tries >= 2 then
    due(conversation, backoff * 2 ^ math.min(tries + 1, 6))
    return nil
  end
  call('HINCRBY', turn, 'tries', 1)
  call('HSET', state, 'token', token, 'worker', worker)
  due(conversation, lease)
end

local id, signals, taken = unpack(call('HMGET', state, 'turn', 'signals', 'taken'))
return {id, tonumber(signals or 0), tonumber(taken or 0), call('HGETALL', prefix .. 'turn:' .. id)}
