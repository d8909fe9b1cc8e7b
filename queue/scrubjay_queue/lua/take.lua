-- Moves what interrupted a step from the inbox into that step's saved outcome.
local conversation, step = ARGV[3], 'step:' .. ARGV[5]
local turn, state = held(conversation, ARGV[4]), prefix .. 'state:' .. conversation
if not turn then return nil end
if call('HEXISTS', turn, step) == 0 then
  call('HSET', turn, step, 'i' .. drain(prefix .. 'inbox:' .. conversation))
  call('HSET', state, 'taken', call('HGET', state, 'signals') or 0)
end
return {call('HGET', turn, step), tonumber(call('HGET', state, 'taken'))}
