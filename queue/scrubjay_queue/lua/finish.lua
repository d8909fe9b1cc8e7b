-- Ends a turn. With a record of why it failed, the turn is kept for the operator.
local conversation, record = ARGV[3], ARGV[5]
local turn, id = held(conversation, ARGV[4])
if not turn then return nil end
if record then call('HSET', prefix .. 'aside', id, record) else call('DEL', turn) end
call('DEL', prefix .. 'state:' .. conversation)

local waiting = call('LINDEX', prefix .. 'inbox:' .. conversation, -1)
if waiting then
  wake(conversation, cjson.decode(waiting).lane)
elseif call('EXISTS', prefix .. 'later:' .. conversation, prefix .. 'again:' .. conversation) > 0 then
  wake(conversation, 'background')
else
  call('ZREM', prefix .. 'due', 'c:' .. conversation)
end
return 1
